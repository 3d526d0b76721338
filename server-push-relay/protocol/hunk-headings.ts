/** How Nod heads a hunk whose lines are not the lines that will change. A reader gives its file no counts. */
export const uncountedHeadings = {
  everywhere: '@@ everywhere it occurs @@',
  /** Follows the hunk's ranges. */
  notCompared: '@@ too different to compare: the old lines, then the new',
};
