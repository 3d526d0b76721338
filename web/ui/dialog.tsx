import './dialog.css';
import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { useSubmit } from './form.tsx';
import { Failure } from './notice.tsx';

interface Props {
  title: string;
  no: string;
  yes: string;
  task: () => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** Asks before running `task`, and stays open to say why if it fails. */
export function Dialog({ title, no, yes, task, onClose, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const close = () => element.current?.close();
  const { onSubmit, failure, button } = useSubmit(() => task().then(close));
  useLayoutEffect(() => element.current?.showModal(), []);

  return (
    <dialog ref={element} class="dialog panel" aria-labelledby={titleId} onClose={onClose}>
      <form class="form stack" onSubmit={onSubmit}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <Failure message={failure} />
        <div class="buttons">
          <button type="button" class="button" onClick={close}>
            {no}
          </button>
          <button type="submit" class="button primary" {...button}>
            {yes}
          </button>
        </div>
      </form>
    </dialog>
  );
}
