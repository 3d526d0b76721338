/** One line of the diff, exactly as given. A `header` says only what its file's name and counts say too. */
export interface Row {
  kind: 'added' | 'removed' | 'same' | 'hunk' | 'header' | 'note';
  text: string;
  before?: number;
  after?: number;
}

/** A file, or with no `name` the text between two. */
export interface Section {
  name?: string;
  /** Its name before the change, where that differs. */
  from?: string;
  status?: 'new' | 'deleted' | 'copied';
  added: number;
  removed: number;
  /** Its lines changed, but the diff does not say how many. Show counts through `countsOf`. */
  uncounted?: boolean;
  /** Some hunk is not as long as it says, so a tool may read it otherwise. */
  miscounted?: boolean;
  rows: Row[];
}

/** The lines added and removed in one file or in many. Undefined where that is not known, or no line changed. */
export function countsOf(sections: Section[]) {
  const sum = (side: 'added' | 'removed') => sections.reduce((total, section) => total + section[side], 0);
  const counts = { added: sum('added'), removed: sum('removed') };
  return counts.added + counts.removed === 0 || sections.some(({ uncounted }) => uncounted)
    ? undefined
    : counts;
}

interface Hunk {
  /** The next line's numbers, and how many lines are still to come. NaN where the hunk did not say. */
  before: number;
  after: number;
  beforeLeft: number;
  afterLeft: number;
}

const HUNK = /^@@(?: -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@|(?: |\r?$))/;
const GIT_NOTE =
  /^(?:(?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index) /;
const BINARY = /^(?:Binary files .* differ|GIT binary patch)\r?$/;
const NO_FILE = '/dev/null';

/** A date may follow the name, after a tab. */
const nameIn = (line: string) => line.slice(4).replace(/(?:\t(?:\d{4}-[\d :.+-]*)?)?\r?$/, '');

function nameFile(file: Section, before: string, after: string) {
  const prefixed = (name: string, side: RegExp) => name === NO_FILE || side.test(name);
  const fromGit = prefixed(before, /^"?a\//) && prefixed(after, /^"?b\//);
  const [from, to] = [before, after].map((name) => (fromGit ? name.replace(/^("?)[ab]\//, '$1') : name));
  file.name = to === NO_FILE ? from : to;
  file.from = from === NO_FILE || from === file.name ? undefined : from;
  if (from === NO_FILE) file.status = 'new';
  if (to === NO_FILE) file.status = 'deleted';
}

/** Names may hold spaces, so `a/x b/x` is parted in its middle where the halves agree. */
function nameFromGit(file: Section, line: string) {
  const both = line.slice('diff --git '.length).replace(/\r$/, '');
  const middle = (both.length - 1) / 2;
  const at = both.slice(2, middle) === both.slice(middle + 3) ? middle : both.search(/ "?b\//);
  if (at > 0) nameFile(file, both.slice(0, at), both.slice(at + 1));
  else file.name = both;
}

function hunkIn(line: string): Hunk | undefined {
  const found = HUNK.exec(line);
  if (!found) return undefined;
  const [, before, beforeLeft = before && 1, after, afterLeft = after && 1] = found;
  return {
    before: Number(before),
    after: Number(after),
    beforeLeft: Number(beforeLeft),
    afterLeft: Number(afterLeft),
  };
}

function addChange(file: Section, hunk: Hunk, text: string) {
  const kind = text[0] === '+' ? 'added' : text[0] === '-' ? 'removed' : 'same';
  const row: Row = { kind, text };
  if (kind !== 'same') file[kind]++;
  if (kind !== 'added') {
    row.before = hunk.before++ || undefined;
    hunk.beforeLeft--;
  }
  if (kind !== 'removed') {
    row.after = hunk.after++ || undefined;
    hunk.afterLeft--;
  }
  file.rows.push(row);
}

/**
 * Every line of `text` is in one row, in order, whatever its counts claim: parsers made for applying a patch drop
 * or refuse what does not fit. Null when it has no file.
 */
export function parseDiff(text: string): Section[] | null {
  const lines = text.replace(/\n$/, '').split('\n');
  const sections: Section[] = [];
  let hunk: Hunk | undefined;
  /** The file that `diff --git` began, until its first hunk. */
  let announced: Section | undefined;

  function begin(name?: string) {
    const section: Section = { name, added: 0, removed: 0, rows: [] };
    sections.push(section);
    announced = undefined;
    return section;
  }

  function endHunk() {
    const file = sections.at(-1);
    if (file && (hunk?.beforeLeft || hunk?.afterLeft)) file.miscounted = true;
    hunk = undefined;
  }

  const namesAt = (at: number) => !!lines[at]?.startsWith('--- ') && !!lines[at + 1]?.startsWith('+++ ');

  function isChange(at: number, line: string, { beforeLeft, afterLeft }: Hunk) {
    const over = beforeLeft <= 0 && afterLeft <= 0;
    // A removed `-- x` and an added `++ y` read like a file's names. Only the counts tell them apart.
    if (namesAt(at)) return HUNK.test(lines[at + 2] ?? '') ? beforeLeft === 1 && afterLeft === 1 : !over;
    // Editors strip the space from an empty line, and git signs a mail with `-- ` and its version.
    if (/^\r?$/.test(line)) return !over;
    if (over && /^-- \r?$/.test(line)) return !/^\d/.test(lines[at + 1] ?? '');
    return /^[-+ ]/.test(line);
  }

  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const last = sections.at(-1);
    if (last && hunk && line.startsWith('\\')) last.rows.push({ kind: 'note', text: line });
    else if (last && hunk && isChange(at, line, hunk)) addChange(last, hunk, line);
    else {
      endHunk();
      hunk = hunkIn(line);
      if (hunk) {
        (last?.name === undefined ? begin('') : last).rows.push({ kind: 'hunk', text: line });
        announced = undefined;
      } else if (line.startsWith('diff --git ')) {
        const file = begin('');
        nameFromGit(file, line);
        file.rows.push({ kind: 'header', text: line });
        announced = file;
      } else if (namesAt(at)) {
        const next = lines[++at] ?? '';
        const file = announced ?? begin('');
        const said = file.name;
        nameFile(file, nameIn(line), nameIn(next));
        // Two names for one file are both worth seeing.
        if (announced && said !== file.name) for (const row of file.rows) row.kind = 'note';
        file.rows.push({ kind: 'header', text: line }, { kind: 'header', text: next });
        announced = undefined;
      } else if (announced && /^index [\da-f]+\.\.[\da-f]+(?: 100644)?\r?$/.test(line)) {
        announced.rows.push({ kind: 'header', text: line });
      } else if (announced && (GIT_NOTE.test(line) || BINARY.test(line) || line.startsWith('index '))) {
        if (line.startsWith('new file')) announced.status = 'new';
        if (line.startsWith('deleted file')) announced.status = 'deleted';
        announced.rows.push({ kind: / file mode 100644$/.test(line) ? 'header' : 'note', text: line });
      } else (last && last.name === undefined ? last : begin()).rows.push({ kind: 'note', text: line });
    }
  }
  endHunk();
  return sections.some(({ name }) => name !== undefined) ? sections : null;
}
