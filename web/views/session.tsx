import './session.css';
import type { JSX } from 'preact';
import { controlSentence } from '../../src/observe/sessions/control-wording.js';
import type { SessionDetail } from '../../src/server/api/sessions.js';
import { useApi } from '../api.js';
import { ApiResult, Card } from '../components.js';
import { escapeControls, formatCount, formatNumber, formatTime } from '../format.js';
import { buildHref, currentHrefWith, Link, navigate } from '../navigation.js';
import { Path } from '../tables.js';
import { FileTracks, PromptPicker } from './session-chart.js';
import { Compactions, GateActions, SessionGaps, UnsentFiles } from './session-events.js';
import { PromptContext } from './session-prompt.js';
import { Invocations, LaunchSources, OtherTexts } from './session-sources.js';

function SessionHeader({ detail }: { detail: SessionDetail }): JSX.Element {
  const { id, cwd, started, client, model, requests, fork } = detail;
  const facts = [
    started && formatTime(started),
    client && `Claude Code ${client}`,
    model,
    requests && formatCount(requests, 'request'),
  ];
  return (
    <Card title={`Session ${id}`} hint={facts.filter(Boolean).join(' · ')}>
      {cwd && <Path path={cwd} />}
      {fork && (
        <p>
          A fork of{' '}
          {fork.parent ? (
            <Link href={`/sessions/${encodeURIComponent(fork.parent)}`}>session {fork.parent}</Link>
          ) : (
            'another session'
          )}
          .
        </p>
      )}
      {detail.controls.map((control, index) => (
        <p key={index}>{escapeControls(controlSentence(control))}</p>
      ))}
      {detail.controls.some(({ acted }) => acted !== 'off') && detail.ungated > 0 && (
        <p class="caution">No record shows that a gate ran during {formatCount(detail.ungated, 'prompt')}.</p>
      )}
      <SessionGaps detail={detail} />
    </Card>
  );
}

function Controls({ detail: { agents, agentId = '', prompts, page } }: { detail: SessionDetail }): JSX.Element | null {
  const earlier = prompts[page[0] - 1];
  const later = prompts[page[1]];
  if (agents.length === 0 && !earlier && !later) return null;
  return (
    <div class="controls">
      {agents.length > 0 && (
        <label>
          Agent
          <select
            value={agentId}
            onChange={({ currentTarget }) =>
              navigate(currentHrefWith({ agent: currentTarget.value, at: undefined, file: undefined }))
            }
          >
            <option value="">Main agent</option>
            {agents.map(({ id, type = 'Subagent' }) => (
              <option key={id} value={id}>{`${type} ${id}`}</option>
            ))}
          </select>
        </label>
      )}
      {(earlier || later) && (
        <span class="quiet">{`The chart shows prompts ${formatNumber(page[0] + 1)} to ${formatNumber(page[1])}.`}</span>
      )}
      {earlier && <Link href={currentHrefWith({ at: earlier.id })}>Earlier</Link>}
      {later && <Link href={currentHrefWith({ at: later.id })}>Later</Link>}
    </div>
  );
}

function SessionPage({ detail, requestedFile }: { detail: SessionDetail; requestedFile?: string }): JSX.Element {
  const { chosen, prompts, lanes, agentId } = detail;
  const file = requestedFile ?? chosen?.loads.items[0]?.path;
  return (
    <div class="session stack">
      <SessionHeader detail={detail} />
      <GateActions detail={detail} />
      <Card
        title="Files across prompts"
        hint="A bar lasts as long as its file stayed in the context. Click a row, or move the slider, to see what was in context."
      >
        <Controls detail={detail} />
        {prompts.length > 1 && <PromptPicker key={agentId} detail={detail} />}
        {lanes.count > 0 ? <FileTracks detail={detail} file={file} /> : <p>No load is on record here.</p>}
      </Card>
      {chosen ? (
        <PromptContext detail={detail} chosen={chosen} file={file} />
      ) : (
        <p class="problem" role="alert">
          The URL does not match exactly one prompt of this agent. Prompts that the gate refused are not in the chart.{' '}
          <Link href={currentHrefWith({ at: undefined })}>Show the last one.</Link>
        </p>
      )}
      {chosen && <OtherTexts detail={detail} chosen={chosen} />}
      <LaunchSources detail={detail} />
      <Invocations detail={detail} />
      <Compactions detail={detail} />
      <UnsentFiles detail={detail} />
    </div>
  );
}

export function SessionView({ id, url }: { id: string; url: URL }): JSX.Element {
  const [at, agent, file, project, since] = ['at', 'agent', 'file', 'project', 'since'].map(
    (name) => url.searchParams.get(name) || undefined,
  );
  const request = useApi<SessionDetail>(buildHref('/api/session', { id, at, agent }));
  return (
    <>
      <p>
        <Link href={buildHref('/sessions', { project, since })}>All sessions</Link>
      </p>
      <ApiResult request={request}>{(detail) => <SessionPage detail={detail} requestedFile={file} />}</ApiResult>
    </>
  );
}
