import './session.css';
import type { JSX } from 'preact';
import { controlSentence } from '../../src/observe/sessions/control-wording.js';
import type { SessionDetail } from '../../src/server/api/sessions.js';
import type { SessionList } from '../../src/server/api/sessions-list.js';
import { useApi } from '../api.js';
import { ApiResult, Card, type ViewProps } from '../components.js';
import { escapeControls, formatCount, formatNumber, formatTime } from '../format.js';
import { buildHref, currentHrefWith, Link, navigate } from '../navigation.js';
import { Path } from '../tables.js';
import { FileTracks, PromptPicker } from './session-chart.js';
import { Compactions, GateActions, OmittedFiles, SessionGaps, UnsentFiles } from './session-events.js';
import { SessionFindings } from './session-findings.js';
import { promptHref, sessionHref } from './session-links.js';
import { listParameters, machineHref, SessionTable } from './session-list.js';
import { PromptContext } from './session-prompt.js';
import { Invocations, LaunchSources, OtherTexts } from './session-sources.js';

function SessionHeader({ detail }: { detail: SessionDetail }): JSX.Element {
  const { id, cwd, started, client, model, requests, fork, machine } = detail;
  const facts = [
    started && formatTime(started),
    client && `Claude Code ${client}`,
    model,
    requests && formatCount(requests, 'request'),
  ];
  return (
    <Card title={`Session ${id}`} hint={facts.filter(Boolean).join(' · ')}>
      {cwd && <Path path={cwd} />}
      {machine && (
        <p>
          Sent by the machine <Link href={machineHref(machine)}>{escapeControls(machine)}</Link>.
        </p>
      )}
      {fork && (
        <p>
          A fork of{' '}
          {fork.parent ? (
            <Link href={sessionHref({ sessionId: fork.parent })}>session {fork.parent}</Link>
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

function Controls({ detail }: { detail: SessionDetail }): JSX.Element | null {
  const { agents, agentId = '', prompts, page } = detail;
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
              navigate(currentHrefWith({ agent: currentTarget.value, at: undefined, file: undefined, time: undefined }))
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
      {earlier && <Link href={promptHref(detail, earlier.id)}>Earlier</Link>}
      {later && <Link href={promptHref(detail, later.id)}>Later</Link>}
    </div>
  );
}

function SessionPage({ detail }: { detail: SessionDetail }): JSX.Element {
  const { chosen, prompts, lanes, agentId } = detail;
  return (
    <div class="session stack">
      <SessionHeader detail={detail} />
      <SessionFindings detail={detail} />
      <GateActions detail={detail} />
      <Card
        title="Files across prompts"
        hint="A bar lasts as long as its file stayed in the context. Click a row, or move the slider, to see what was in context."
      >
        <Controls detail={detail} />
        {prompts.length > 1 && <PromptPicker key={agentId} detail={detail} />}
        {lanes.count > 0 ? <FileTracks detail={detail} /> : <p>No load is on record here.</p>}
      </Card>
      {chosen ? (
        <PromptContext detail={detail} chosen={chosen} />
      ) : (
        <p class="problem" role="alert">
          The URL does not match exactly one prompt of this agent.{' '}
          <Link href={promptHref(detail, undefined)}>Show the last one.</Link>
        </p>
      )}
      {chosen && <OtherTexts detail={detail} chosen={chosen} />}
      <LaunchSources detail={detail} />
      <Invocations detail={detail} />
      <Compactions detail={detail} />
      <OmittedFiles detail={detail} />
      <UnsentFiles detail={detail} />
    </div>
  );
}

/** Offers the sessions whose id starts with `id`. Each link keeps the rest of the URL. */
function Matches({ id, about, url }: ViewProps & { id: string }): JSX.Element {
  const request = useApi<SessionList>(buildHref('/api/sessions', { id }));
  const hrefOf = (sessionId: string): string => sessionHref({ sessionId }) + url.search;
  return (
    <ApiResult request={request}>
      {({ sessions, next }) => (
        <div class="session-list">
          <Card title="More than one session matches" hint={`These ids start with "${escapeControls(id)}".`}>
            <SessionTable sessions={sessions} about={about} hrefOf={hrefOf} />
            {next && <Link href={buildHref('/sessions', { id, before: next })}>Older matches</Link>}
          </Card>
        </div>
      )}
    </ApiResult>
  );
}

/** The URL parameters that select something within a session. */
const SELECTION = ['at', 'agent', 'file', 'time'];

export function SessionView(props: ViewProps & { id: string }): JSX.Element {
  const { id, url } = props;
  const selection = Object.fromEntries(SELECTION.map((name) => [name, url.searchParams.get(name) || undefined]));
  const request = useApi<SessionDetail>(buildHref('/api/session', { id, ...selection }), {
    positionParameters: SELECTION,
  });
  return (
    <>
      <p>
        <Link href={buildHref('/sessions', listParameters(url))}>All sessions</Link>
      </p>
      {request.error?.status === 409 ? (
        <Matches {...props} />
      ) : (
        <ApiResult request={request}>{(detail) => <SessionPage detail={detail} />}</ApiResult>
      )}
    </>
  );
}
