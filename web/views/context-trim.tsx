import type { JSX } from 'preact';
import type { MoveRow } from '../../src/predict/trim/plan-report.js';
import type { TrimPreview } from '../../src/server/api/context-trim.js';
import { useApi } from '../api.js';
import { ApiResult, Card, ScrollBox } from '../components.js';
import { escapeControls, formatCount, formatEstimate, formatTime } from '../format.js';
import { buildHref, currentHrefWith, navigate } from '../navigation.js';
import { FileLink } from './context-links.js';

function Move({ move }: { move: MoveRow }): JSX.Element {
  const { target, path, to, destination, patterns, matches = 0, saves, evidence, stopsApplying } = move;
  return (
    <li>
      <span>
        <span class="tag good">{to}</span> <PartLink path={path} target={target} />
      </span>
      <span class="number">{formatEstimate(saves)}</span>
      <p class="quiet">
        {destination && destination !== path && `Goes to ${escapeControls(destination)}. `}
        {patterns.length > 0 && `Loads with ${formatCount(matches, 'file')}: ${escapeControls(patterns.join(', '))}. `}
        {escapeControls(evidence)} <strong>{escapeControls(stopsApplying)}</strong>
      </p>
    </li>
  );
}

function PartLink({ path, target }: { path: string; target: string }): JSX.Element {
  return (
    <FileLink name={path}>
      <span class="path">{escapeControls(target)}</span>
    </FileLink>
  );
}

function RemarkList({
  title,
  items,
}: {
  title: string;
  items: { path: string; target: string; tokens: number; reason: string; command?: string }[];
}): JSX.Element | null {
  if (items.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <ScrollBox label={title}>
        <ul class="context-list context-loaded">
          {items.map(({ path, target, tokens, reason, command }, index) => (
            <li key={index}>
              <PartLink path={path} target={target} />
              <span class="number">{formatEstimate(tokens)}</span>
              <p class="quiet">
                {escapeControls(reason)} {command && <code>{escapeControls(command)}</code>}
              </p>
            </li>
          ))}
        </ul>
      </ScrollBox>
    </>
  );
}

function Plan({ plan }: { plan: TrimPreview }): JSX.Element {
  const { launch, target, reached, moves, staying, manual, notes, command, plannedAt } = plan;
  const { before, after } = launch;
  return (
    <>
      <p role="status">
        <strong>
          {formatEstimate(before)} {after !== before && `→ ${formatEstimate(after)} `}tokens
        </strong>
        , {reached ? 'within' : `${formatEstimate(after - target)} above`} the target of {formatEstimate(target)}.{' '}
        {!reached && (moves.length > 0 ? 'No further move is safe. ' : 'briefed finds no safe move. ')}
        <span class="quiet">Planned {formatTime(plannedAt)}. After an edit, plan again.</span>
      </p>
      {moves.length > 0 && (
        <>
          <h3>The moves, safest first, with the tokens that each saves</h3>
          <ScrollBox label="The moves">
            <ol class="context-list context-loaded">
              {moves.map((move) => (
                <Move key={move.target} move={move} />
              ))}
            </ol>
          </ScrollBox>
          {notes.map((note) => (
            <p key={note}>Note: {escapeControls(note)}</p>
          ))}
          <p>To apply the plan, run this command. It asks before it writes.</p>
          <pre>{escapeControls(command)}</pre>
        </>
      )}
      {!reached && (
        <>
          <RemarkList title="What stays in the launch" items={staying} />
          <RemarkList
            title="Savings that need your judgement"
            items={manual.map((each) => ({ ...each, target: each.path, tokens: each.saves, reason: each.summary }))}
          />
        </>
      )}
    </>
  );
}

/** A plan tries each move and runs the checks again, so it is made only when the reader asks for it. */
export function TrimCard({ target }: { target?: string }): JSX.Element {
  const request = useApi<TrimPreview>(target && buildHref('/api/context/trim', { target }), { isLive: false });
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const typed = String(new FormData(event.target as HTMLFormElement).get('target')).trim();
    if (typed === target) request.refetch();
    else navigate(currentHrefWith({ trim: typed }), { replace: true });
  };
  return (
    <Card
      title="Trim the launch"
      hint="Plans which text can load on demand, and changes no file. The figures leave out your own files and plugins."
    >
      <form class="controls" onSubmit={submit}>
        <label>
          Target
          <input name="target" defaultValue={target ?? '50%'} size={8} maxLength={32} required />
        </label>
        <button type="submit">Plan</button>
        <span class="quiet">A share such as 50%, or tokens such as 8k.</span>
      </form>
      {target && <ApiResult request={request}>{(plan) => <Plan plan={plan} />}</ApiResult>}
    </Card>
  );
}
