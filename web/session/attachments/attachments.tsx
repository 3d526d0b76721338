import './attachments.css';
import { useState } from 'preact/hooks';
import { limits } from '#protocol/limits.ts';
import { boxCan } from '../../state/lookups.ts';
import { Icon } from '../../ui/icon.tsx';
import { icons } from '../../ui/more-icons.ts';
import { Failure } from '../../ui/notice.tsx';
import { useTask } from '../../ui/use-task.ts';
import { type Attached, shrink } from './shrink.ts';

const THUMBNAIL_PX = 112;

function Thumbnail({ canvas: source }: Attached) {
  const side = Math.min(source.width, source.height);
  const draw = (canvas: HTMLCanvasElement | null) =>
    canvas?.getContext('2d')?.drawImage(source, 0, 0, side, side, 0, 0, THUMBNAIL_PX, THUMBNAIL_PX);
  return <canvas ref={draw} width={THUMBNAIL_PX} height={THUMBNAIL_PX} />;
}

/** The pictures that go with a prompt, on a box that takes them. They last as long as the screen. */
export function useAttachments(boxId: string) {
  const [attached, setAttached] = useState<Attached[]>([]);
  const { run, busy, failure } = useTask();
  const offered = boxCan(boxId, 'images');

  const add = (files: File[]) =>
    run(async () => {
      const room = limits.imagesPerPrompt - attached.length;
      for (const file of files.slice(0, room)) {
        const next = await shrink(file);
        setAttached((before) => [...before, next]);
      }
      if (files.length > room) throw new Error(`A prompt takes ${limits.imagesPerPrompt} images at most.`);
    });

  function onChange({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    void add([...(input.files ?? [])]);
    // Or choosing the same file again would change nothing.
    input.value = '';
  }

  return {
    /** Throws while one is still being read, so that a prompt never leaves without it. */
    images() {
      if (busy) throw new Error('An image is still being read. Send again in a moment.');
      return offered && attached.length > 0 ? attached.map(({ image }) => image) : undefined;
    },
    clear: () => setAttached([]),
    onPaste: ({ clipboardData }: ClipboardEvent) =>
      offered && clipboardData?.files.length && add([...clipboardData.files]),
    button: offered && (
      <label class="button attach">
        <Icon name={icons.plus} /> <span>Attach an image</span>
        <input type="file" class="unseen" accept="image/*" multiple onChange={onChange} />
      </label>
    ),
    list: offered && (attached.length > 0 || failure) && (
      <div class="attached">
        {attached.map((picture, index) => (
          <button
            key={picture.image.data}
            type="button"
            aria-label={`Remove image ${index + 1}`}
            onClick={() => setAttached(attached.filter((other) => other !== picture))}
          >
            <Thumbnail {...picture} />
            <Icon name="cross" size={16} />
          </button>
        ))}
        <Failure message={failure} />
      </div>
    ),
  };
}
