/** Nod's face on a 64-unit square: eyes closed in a nod, and a tick for a smile. */
export const mark = {
  face: 'M15 22q5.5 7 11 0M38 22q5.5 7 11 0M22 40l8 8 14-12',
  strokeWidth: 5,
  cornerRadius: 18,
  pine: '#14503b',
  lime: '#c9ee76',
};
