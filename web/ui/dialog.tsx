import './dialog.css';
import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { offline } from '../state/cache.ts';
import { useSubmit } from './form.tsx';
import { Failure } from './notice.tsx';
import { useTapGuard } from './use-tap-guard.ts';

interface Props {
  title: string;
  no: string;
  yes: string;
  /** For a yes that cannot be taken back: the second half of a double tap must not give it. */
  final?: boolean;
  task: () => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** Asks before running `task`, and stays open to say why if it fails. */
export function Dialog({ title, no, yes, final = false, task, onClose, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const close = () => element.current?.close();
  const { onSubmit, failure, button } = useSubmit(() => task().then(close));
  useLayoutEffect(() => element.current?.showModal(), []);
  const guarded = useTapGuard(element, title) && final;

  return (
    <dialog ref={element} class="dialog panel" aria-labelledby={titleId} onClose={onClose}>
      <form class="form stack" onSubmit={guarded ? (event) => event.preventDefault() : onSubmit}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <Failure message={failure} />
        <div class="buttons">
          <button type="button" class="button" onClick={close}>
            {no}
          </button>
          <button
            type="submit"
            class={final ? 'button danger' : 'button primary'}
            {...button}
            aria-disabled={guarded || button['aria-disabled']}
          >
            {yes}
          </button>
        </div>
      </form>
    </dialog>
  );
}

interface ButtonProps {
  variant?: 'danger';
  /** Its name for a screen reader, where several look alike. */
  name?: string;
  dialog: (onClose: () => void) => ComponentChildren;
  children: ComponentChildren;
}

/** A button that opens a dialog, which starts afresh each time. */
export function DialogButton({ variant, name, dialog, children }: ButtonProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class={`button small ${variant ?? ''}`}
        aria-label={name}
        disabled={offline.value}
        onClick={() => setOpen(true)}
      >
        {children}
      </button>
      {open && dialog(() => setOpen(false))}
    </>
  );
}
