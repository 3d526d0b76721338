import type { ComponentProps } from 'preact';
import { Field } from '../ui/form.tsx';

export const DollarsField = (props: ComponentProps<typeof Field>) => (
  <Field {...props} inputMode="decimal" verbatim />
);
