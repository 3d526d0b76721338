import { UNKNOWN } from './figures.ts';

interface Props {
  caption: string;
  columns: string[];
  /** Each starts with its name. */
  rows: string[][];
}

export function FigureTable({ caption, columns, rows }: Props) {
  return (
    <table class="report-table">
      <caption class="unseen">{caption}</caption>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(([name, ...cells]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            {cells.map((cell, index) => (
              <td key={columns[index + 1]} class={cell === UNKNOWN ? 'report-unknown' : undefined}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
