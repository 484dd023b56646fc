import './session.css';
import type { JSX } from 'preact';
import type { SessionDetail } from '../../src/server/api/sessions-detail.js';
import { useApi } from '../api.js';
import { go, hereWith, hrefOf, Link } from '../location.js';
import { Card, Loaded } from '../parts.js';
import { counted, number, time } from '../words.js';
import { Path } from './history-parts.js';
import { Compactions, Gaps, Gate, Unsent } from './session-events.js';
import { Lanes, Picker } from './session-lanes.js';
import { Moment } from './session-moment.js';

function Opening({ detail }: { detail: SessionDetail }): JSX.Element {
  const { id, cwd, started, client, model, requests, fork } = detail;
  const facts = [
    started && time(started),
    client && `Claude Code ${client}`,
    model,
    requests && counted(requests, 'request'),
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
      <Gaps detail={detail} />
    </Card>
  );
}

function Controls({ detail: { agents, agentId = '', prompts, page } }: { detail: SessionDetail }): JSX.Element | null {
  const [earlier, later] = [prompts[page[0] - 1], prompts[page[1]]];
  if (agents.length === 0 && !earlier && !later) return null;
  return (
    <div class="controls">
      {agents.length > 0 && (
        <label>
          Agent
          <select
            value={agentId}
            onChange={({ currentTarget }) =>
              go(hereWith({ agent: currentTarget.value, at: undefined, file: undefined }))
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
        <span class="quiet">{`The lanes show prompts ${number(page[0] + 1)} to ${number(page[1])}.`}</span>
      )}
      {earlier && <Link href={hereWith({ at: earlier.id })}>Earlier</Link>}
      {later && <Link href={hereWith({ at: later.id })}>Later</Link>}
    </div>
  );
}

function Detail({ detail, named }: { detail: SessionDetail; named?: string }): JSX.Element {
  const { chosen, prompts, lanes, agentId } = detail;
  const file = named ?? chosen?.loads.items[0]?.path;
  return (
    <div class="session stack">
      <Opening detail={detail} />
      <Gate detail={detail} />
      <Card
        title="Files across prompts"
        hint="A bar lasts as long as its file stayed in the context. Click a lane, or move the slider, to read what was in force."
      >
        <Controls detail={detail} />
        {prompts.length > 1 && <Picker key={agentId} detail={detail} />}
        {lanes.count > 0 ? <Lanes detail={detail} file={file} /> : <p>No load is on record here.</p>}
      </Card>
      {chosen ? (
        <Moment detail={detail} chosen={chosen} file={file} />
      ) : (
        <p class="problem" role="alert">
          The address does not name one prompt of this agent. A prompt that the gate refused is not on the lanes.{' '}
          <Link href={hereWith({ at: undefined })}>Show the last one.</Link>
        </p>
      )}
      <Compactions detail={detail} />
      <Unsent detail={detail} />
    </div>
  );
}

export function SessionView({ id, url }: { id: string; url: URL }): JSX.Element {
  const [at, agent, file, project, since] = ['at', 'agent', 'file', 'project', 'since'].map(
    (name) => url.searchParams.get(name) || undefined,
  );
  const asked = useApi<SessionDetail>(hrefOf('/api/session', { id, at, agent }));
  return (
    <>
      <p>
        <Link href={hrefOf('/sessions', { project, since })}>All sessions</Link>
      </p>
      <Loaded asked={asked}>{(detail) => <Detail detail={detail} named={file} />}</Loaded>
    </>
  );
}
