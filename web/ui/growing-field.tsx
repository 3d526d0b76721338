import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

function fit(field: HTMLTextAreaElement | null) {
  if (!field?.offsetParent) return;
  const { style, parentElement } = field;
  // Measuring shrinks the field, and whatever scrolls beside it would lose its place.
  parentElement?.style.setProperty('min-height', `${parentElement.offsetHeight}px`);
  style.height = 'auto';
  style.height = `${field.scrollHeight + field.offsetHeight - field.clientHeight}px`;
  parentElement?.style.removeProperty('min-height');
}

/** A text area as high as its text, up to its `max-height`. WebKit and Firefox have no `field-sizing`. */
export function GrowingField(props: JSX.IntrinsicElements['textarea']) {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => fit(field.current), [props.value]);
  useLayoutEffect(() => {
    const refit = () => fit(field.current);
    addEventListener('resize', refit);
    return () => removeEventListener('resize', refit);
  }, []);
  return <textarea {...props} ref={field} />;
}
