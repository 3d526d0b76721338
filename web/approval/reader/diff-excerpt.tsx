import { useMemo } from 'preact/hooks';
import { excerptOfDiff } from './changes.ts';
import { Gap } from './clipped.tsx';
import { FileName, gutterOf, isFile, Totals } from './diff-parts.tsx';
import { DiffRow, isNumbered, type LineActions } from './diff-row.tsx';
import type { Section } from './parse-diff.ts';

export function DiffExcerpt({ sections, actions }: { sections: Section[]; actions?: LineActions }) {
  const { files, gap } = useMemo(() => excerptOfDiff(sections), [sections]);
  return (
    <div class="diff" style={gutterOf(files.map(({ file, rows }) => ({ ...file, rows })))}>
      <Totals sections={sections} />
      {files.map(({ file, rows, parts }) => [
        isFile(file) && (
          <div key="name" class="diff-head">
            <FileName file={file} />
          </div>
        ),
        rows.map((row, at) => [
          at > 0 && file.rows[file.rows.indexOf(row) - 1] !== rows[at - 1] && row.kind !== 'hunk' && (
            <div key="skip" class="diff-skip" />
          ),
          <DiffRow
            key="row"
            row={row}
            file={file}
            part={parts?.[at]}
            actions={actions}
            tabStop={at === rows.findIndex(isNumbered)}
          />,
        ]),
      ])}
      <Gap>{gap}</Gap>
    </div>
  );
}
