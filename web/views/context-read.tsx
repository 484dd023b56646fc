import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { NO_TRIGGER } from '../../src/cli/views/triggers.js';
import type { Read } from '../../src/server/api/context-read.js';
import { useApi } from '../api.js';
import { go, hereWith, hrefOf, Link } from '../location.js';
import { Card, Loaded, Scroll } from '../parts.js';
import { about } from '../words.js';
import { FileLink, plain } from './context-names.js';

/** Each answer costs a walk of the project, so none is asked for between quick keys. */
const PAUSE_MS = 200;

function Outcome({ name, exists, files, none }: Required<Read>['outcome']): JSX.Element {
  const tokens = files.reduce((sum, file) => sum + file.tokens, 0);
  return (
    <>
      <p role="status">
        A Read of <span class="path">{plain(name)}</span>
        {exists === false && ', which does not exist yet,'} adds{' '}
        <strong>{files.length > 0 ? `${about(tokens)} tokens` : 'nothing'}</strong>
        {none && `: ${NO_TRIGGER[none]}`}.
      </p>
      {files.length > 0 && (
        <Scroll label="What it loads">
          <ul class="context-list context-brought">
            {files.map((file) => (
              <li key={file.name}>
                <FileLink name={file.name} />
                <span class="number">{about(file.tokens)}</span>
                <span class="quiet">for {plain(file.because)}</span>
              </li>
            ))}
          </ul>
        </Scroll>
      )}
    </>
  );
}

export function ReadField({ path, costliest }: { path: string; costliest?: string }): JSX.Element {
  const [typed, setTyped] = useState<string>();
  const asked = useApi<Read>(hrefOf('/api/context/read', { path }));
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      go(hereWith({ read: typed }), true);
      setTyped((latest) => (latest === typed ? undefined : latest));
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <Card title="What would a Read load?">
      <input
        aria-label="Path"
        class="path"
        list="context-paths"
        placeholder="Type a path"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        value={typed ?? path}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      />
      <datalist id="context-paths">
        {asked.data?.suggestions.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <Loaded asked={{ ...asked, isLoading: asked.isLoading || typed !== undefined }}>
        {({ outcome }) =>
          outcome ? (
            <Outcome {...outcome} />
          ) : (
            <p class="quiet">
              Name any file of the project. It need not exist yet.{' '}
              {costliest && (
                <>
                  None brings more than{' '}
                  <Link class="path" href={hereWith({ read: costliest })}>
                    {plain(costliest)}
                  </Link>
                  .
                </>
              )}
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}
