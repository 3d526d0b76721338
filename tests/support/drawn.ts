/** The runs of text in what a function drew, each with the attributes of the elements around it. */
export function piecesOf(node, around = {}) {
  if (Array.isArray(node)) return node.flatMap((child) => piecesOf(child, around));
  if (typeof node !== 'object' || node === null) return node ? [{ ...around, text: node }] : [];
  const { children, ...attributes } = node.props;
  return piecesOf(children, { ...around, ...attributes });
}

export const textOf = (node): string =>
  piecesOf(node)
    .map(({ text }) => text)
    .join('');
