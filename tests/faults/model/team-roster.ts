/** Two of the devices have no name, and so are one person. */
const AT_FIRST = [
  ['owner', 'ops'],
  ['approver', 'ops'],
  ['approver', 'security'],
  ['approver', 'security'],
  ['approver', 'ann'],
  ['approver', 'bo'],
  ['viewer', 'bo'],
  ['owner', null],
  ['approver', null],
];
const PEOPLE = [...new Set(AT_FIRST.map(([, person]) => person))];

/** The model's own list of who is paired, and as whom. It tells the relay of each change, and never asks it. */
export function gatherTeam({ rig, dice }) {
  const everPaired = [];
  const paired = () => everPaired.filter(({ isPaired }) => isPaired);

  function pair(role: string, person: string | null) {
    const { token, device } = rig.relay.devices.add(`phone ${everPaired.length}`, role, person);
    everPaired.push({ id: device.id, token, role, person, isPaired: true });
  }
  for (const [role, person] of AT_FIRST) pair(role, person);

  const mayAllow = ({ isPaired, role, person }, { named, whose }) =>
    isPaired &&
    role !== 'viewer' &&
    (named?.includes(person) ?? (!whose || person === whose || role === 'owner'));
  const ableFor = (needs) => paired().filter((device) => mayAllow(device, needs));

  // A change gives the devices that it took from their person.
  return {
    ...{ everPaired, mayAllow, ableFor },
    isShort: (needs) => new Set(ableFor(needs).map(({ person }) => person)).size < needs.needed,

    pair() {
      const missing = PEOPLE.find((name) => ableFor({ named: [name] }).length === 0);
      pair(dice.pick(['owner', 'approver', 'approver']), missing ?? dice.pick(PEOPLE));
      return [];
    },

    revoke(device = dice.pick(paired())) {
      if (!device?.isPaired) return [];
      device.isPaired = false;
      rig.relay.devices.revoke(device.id);
      return [device];
    },

    reassign(device = dice.pick(paired())) {
      if (!device?.isPaired) return [];
      device.person = dice.pick(PEOPLE);
      rig.relay.devices.assign(device.id, device.person);
      return [device];
    },

    /** Not ann, whose token would go too, nor ops, whose ntfy topics would. */
    removePerson() {
      const name = dice.pick(['security', 'bo']);
      const theirs = paired().filter(({ person }) => person === name);
      for (const device of theirs) device.isPaired = false;
      if (theirs.length > 0) rig.relay.people.remove(name);
      return theirs;
    },
  };
}
