import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { SOURCE_KINDS } from '../../src/loader/context/source-kinds.js';
import type { Load } from '../../src/observe/sessions/session.js';
import {
  sentAsSentence,
  VERDICT_MEANINGS,
  waiverFaultSentence,
  waiverSentence,
} from '../../src/prove/audit/wording.js';
import type { SessionDetail } from '../../src/server/api/sessions.js';
import type { GatedFile, SelectedFile } from '../../src/server/api/sessions-file.js';
import type { SessionFinding } from '../../src/server/api/sessions-findings.js';
import { useApi } from '../api.js';
import { ApiResult, Card, FileText } from '../components.js';
import { displayPath, escapeControls, type Folders, formatCount, formatTime } from '../format.js';
import { buildHref, Link } from '../navigation.js';
import { isRestoringScroll } from '../scroll.js';
import { TruncationNote } from '../tables.js';
import { Diff } from './audit-findings.js';
import { ActionTag } from './session-events.js';
import { FindingTag } from './session-findings.js';
import { fileHref } from './session-links.js';

const SENT = 'The text that the model got';
const ON_DISK = 'The file as it was on disk';

function StoredText({ label, sha256 }: { label: string; sha256: string }): JSX.Element {
  const request = useApi<{ text: string }>(buildHref('/api/session/text', { sha256 }));
  if (request.error?.status === 404) return <p class="quiet">{request.error.message}</p>;
  return <ApiResult request={request}>{({ text }) => <FileText label={label} text={text} />}</ApiResult>;
}

function TitledText({ label, sha256 }: { label: string; sha256: string }): JSX.Element {
  return (
    <>
      <h3>{label}</h3>
      <StoredText label={label} sha256={sha256} />
    </>
  );
}

/** If only a hook saw the load, the text is labelled as the file on disk, since the model may have got another. */
function LoadText({ load, folders }: { load: Load; folders: Folders }): JSX.Element {
  const { sha256, sourceSha256, at, parent, trigger } = load;
  const hash = sha256 ?? sourceSha256;
  const label = sha256 ? SENT : ON_DISK;
  const cause = parent ?? trigger;
  const because = cause ? `, ${parent ? 'imported by' : 'for'} ${displayPath(cause, folders)}` : '';
  return (
    <>
      <h3>{hash ? label : 'Its text was not recorded'}</h3>
      <p class="quiet">{`Loaded ${formatTime(at)}${because}.`}</p>
      {!sha256 && (
        <p class="caution">Only a hook saw this load. The model may have received a different text, or none.</p>
      )}
      {hash && <StoredText key={hash} label={label} sha256={hash} />}
    </>
  );
}

function OtherText({ text }: { text: SelectedFile['texts']['items'][number] }): JSX.Element {
  const { kind, name, at, sha256, bytes, isStored } = text;
  const what = [SOURCE_KINDS[kind].noun, name && `"${escapeControls(name)}"`].filter(Boolean).join(' ');
  return (
    <>
      <h3>{isStored ? SENT : 'Its text is not stored'}</h3>
      <p class="quiet">{`The ${what}, ${formatCount(bytes, 'byte')}, sent ${formatTime(at)}.`}</p>
      {isStored && <StoredText label={SENT} sha256={sha256} />}
    </>
  );
}

function FindingText({ finding }: { finding: SessionFinding }): JSX.Element {
  const { verdict, policy, text, diff, path, sha256, isDefinition, waiver, waiverFault } = finding;
  const isForbidden = policy !== undefined && verdict !== 'pending';
  return (
    <>
      <p>
        <FindingTag finding={finding} />{' '}
        {isForbidden ? `The policy's "${policy}" setting forbids it.` : VERDICT_MEANINGS[verdict]}{' '}
        {text && escapeControls(sentAsSentence(text))}
      </p>
      {waiver && <p>{escapeControls(waiverSentence(waiver))}</p>}
      {waiverFault && <p class="caution">{escapeControls(waiverFaultSentence(waiverFault))}</p>}
      {diff && <Diff diff={diff} path={path} />}
      {isDefinition && !text && sha256 && <TitledText label={ON_DISK} sha256={sha256} />}
    </>
  );
}

function GatedText({ gated, shown }: { gated: GatedFile; shown: Set<string | undefined> }): JSX.Element {
  const { action, verdict, at, offered, sent } = gated;
  const isKeptBack = action === 'replaced' || action === 'withheld';
  return (
    <>
      <p>
        <ActionTag action={action} /> {`The gate judged it as ${escapeControls(verdict)}, ${formatTime(at)}.`}
      </p>
      {offered && <TitledText label={isKeptBack ? 'The text that the model did not get' : ON_DISK} sha256={offered} />}
      {sent && !shown.has(sent) && <TitledText label="The signed text that took its place" sha256={sent} />}
    </>
  );
}

/**
 * Brings the panel into view when a link or the URL selects a file. The returned function puts the focus back on that link,
 * or on the list of files if there is none.
 */
function useFocusHandover(panel: { current: HTMLElement | null }, selection: string): () => void {
  const opener = useRef<HTMLElement>(null);
  useEffect(() => {
    const active = document.activeElement as HTMLElement;
    const isByLink = active.matches('main a') && !panel.current?.contains(active);
    if (isByLink) opener.current = active;
    // The slider keeps the focus, so that its arrow keys keep working.
    if (isRestoringScroll() || active.matches('input, select')) return;
    panel.current?.focus({ preventScroll: true });
    panel.current?.scrollIntoView({ block: 'nearest' });
  }, [selection]);
  return () => {
    const list = panel.current?.parentElement?.querySelector<HTMLElement>('.card:first-child .scroll');
    const own = panel.current?.parentElement?.querySelector<HTMLElement>('a[aria-current="true"]');
    (opener.current?.isConnected ? opener.current : (own ?? list ?? document.querySelector('main')))?.focus();
  };
}

/** Shows what the session has on record about the selected file. */
export function FilePanel({ detail, file }: { detail: SessionDetail; file: SelectedFile }): JSX.Element {
  const { path, loads, texts, notes, gate, findings } = file;
  const panel = useRef<HTMLDivElement>(null);
  const times = [...findings.items, ...gate.items].map(({ at }) => at);
  const returnFocus = useFocusHandover(panel, [path, ...times].join());
  const lists = [findings, loads, texts, notes, gate];
  const shown = new Set([...loads.items, ...texts.items, ...notes.items].map(({ sha256 }) => sha256));
  return (
    <div class="file-panel" ref={panel} tabIndex={-1}>
      <Card title={displayPath(path, detail)}>
        <Link class="close" href={fileHref(detail, undefined)} onClick={returnFocus}>
          Close
        </Link>
        {lists.every(({ count }) => count === 0) && (
          <p>No load of this file is on record at this point. Choose one from the list.</p>
        )}
        {findings.items.map((finding, index) => (
          <FindingText key={index} finding={finding} />
        ))}
        {loads.items.map((load) => (
          <LoadText key={load.step} load={load} folders={detail} />
        ))}
        {texts.items.map((text, index) => (
          <OtherText key={index} text={text} />
        ))}
        {notes.items.map(({ step, at, sha256 }) => (
          <TitledText
            key={step}
            label={`The changed lines that the model was told about, ${formatTime(at)}`}
            sha256={sha256}
          />
        ))}
        {gate.items.map((gated, index) => (
          <GatedText key={index} gated={gated} shown={shown} />
        ))}
        {lists.map((list, index) => (
          <TruncationNote key={index} list={list} />
        ))}
      </Card>
    </div>
  );
}
