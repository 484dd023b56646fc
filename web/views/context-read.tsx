import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { NO_TRIGGER_REASONS } from '../../src/cli/views/triggers.js';
import { totalTokens } from '../../src/loader/context/entry.js';
import { SOURCE_KINDS } from '../../src/loader/context/source-kinds.js';
import type { ReadPreview } from '../../src/server/api/context-read.js';
import { useApi } from '../api.js';
import { ApiResult, Card, ScrollBox } from '../components.js';
import { escapeControls, formatEstimate } from '../format.js';
import { buildHref, currentHrefWith, Link, navigate } from '../navigation.js';
import { FileLink } from './context-links.js';

/** Each request scans the project, so the field waits for a pause in typing. */
const DEBOUNCE_MS = 200;

function ReadOutcome({ name, exists, files, sources = [], none }: Required<ReadPreview>['outcome']): JSX.Element {
  const tokens = totalTokens([...files, ...sources]);
  const addsText = files.length + sources.length > 0;
  return (
    <>
      <p role="status">
        A Read of <span class="path">{escapeControls(name)}</span>
        {exists === false && ', which does not exist yet,'} adds{' '}
        <strong>{addsText ? `${formatEstimate(tokens)} tokens` : 'nothing'}</strong>
        {sources.some((source) => source.tokens === null) && ', and any output of its hooks'}
        {none && `: ${NO_TRIGGER_REASONS[none]}`}.
      </p>
      {addsText && (
        <ScrollBox label="What it loads">
          <ul class="context-list context-loaded">
            {files.map((file) => (
              <li key={file.name}>
                <FileLink name={file.name} />
                <span class="number">{formatEstimate(file.tokens)}</span>
                <span class="quiet">for {escapeControls(file.because)}</span>
              </li>
            ))}
            {sources.map((source, index) => (
              <li key={index}>
                <span class="path">{escapeControls(source.name ?? '')}</span>
                <span class="number">{source.tokens === null ? 'not counted' : formatEstimate(source.tokens)}</span>
                <span class="quiet">
                  {SOURCE_KINDS[source.kind].title}
                  {source.origin && `, from ${escapeControls(source.origin)}`}
                </span>
              </li>
            ))}
          </ul>
        </ScrollBox>
      )}
    </>
  );
}

export function ReadPreviewCard({ path, costliest }: { path: string; costliest?: string }): JSX.Element {
  const [typed, setTyped] = useState<string>();
  const request = useApi<ReadPreview>(buildHref('/api/context/read', { path }));
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      navigate(currentHrefWith({ read: typed }), { replace: true });
      setTyped((latest) => (latest === typed ? undefined : latest));
    }, DEBOUNCE_MS);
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
        {request.data?.suggestions.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <ApiResult request={{ ...request, isLoading: request.isLoading || typed !== undefined }}>
        {({ outcome }) =>
          outcome ? (
            <ReadOutcome {...outcome} />
          ) : (
            <p class="quiet">
              Type the path of any file in the project, even one that does not exist yet.{' '}
              {costliest && (
                <>
                  The costliest Read is of{' '}
                  <Link class="path" href={currentHrefWith({ read: costliest })}>
                    {escapeControls(costliest)}
                  </Link>
                  .
                </>
              )}
            </p>
          )
        }
      </ApiResult>
    </Card>
  );
}
