import type { Diagnosis } from '../../client/install/doctor.js';
import type { Installation } from '../../client/install/init.js';
import type { Problem } from '../../client/install/obstacles.js';
import type { Scope } from '../../client/install/targets.js';
import type { Removal } from '../../client/install/uninstall.js';
import { paragraph, type Screen, sections, table } from '../terminal/layout.js';

const FOR: Record<Scope, string> = {
  local: 'for you in this project',
  project: 'for everyone who starts Claude Code in this folder',
  user: 'for you in every project',
};

const OUTCOMES = {
  installed: 'Installed the hooks in',
  updated: 'Updated the hooks in',
  unchanged: 'The hooks are already in',
};

export function initView({ scope, path, outcome, data, excludedIn }: Installation, screen: Screen): string[] {
  return [
    `${OUTCOMES[outcome]} ${screen.show(path)}, ${FOR[scope]}.`,
    ...(excludedIn ? [`Added that file to ${screen.show(excludedIn)}.`] : []),
    scope === 'project' ? 'Commit that file to share them.' : `They record to ${screen.show(data)}.`,
    'To test them, run briefed doctor.',
  ].flatMap((text) => paragraph(screen, text));
}

export function uninstallView({ removed, remaining, data }: Removal, screen: Screen): string[] {
  return [
    ...removed.map(({ path }) => `Removed the hooks from ${screen.show(path)}.`),
    removed.length > 0 ? `What they recorded stays in ${screen.show(data)}.` : 'There were no hooks to remove.',
    ...remaining.map(
      ({ scope, path }) =>
        `Hooks remain in ${screen.show(path)}, ${FOR[scope]}. To remove them, run briefed uninstall${scope === 'local' ? '' : ` --${scope}`}.`,
    ),
  ].flatMap((text) => paragraph(screen, text));
}

function problemLines({ severity, code, path, line, message, remedy }: Problem, screen: Screen): string[] {
  const place = path ? `  ${screen.show(path)}${line ? `:${line}` : ''}` : '';
  return [
    ...paragraph(screen, `${severity} ${code}${place}`, 0, severity === 'error' ? 'red' : 'yellow'),
    ...paragraph(screen, message, 2),
    ...paragraph(screen, remedy, 2, 'dim'),
  ];
}

export function doctorView({ ok, hooks, problems, client, data }: Diagnosis, screen: Screen): string[] {
  const installs = [...new Set(hooks.map(({ settings }) => settings))].map((path) => [
    ...paragraph(screen, screen.show(path), 0, 'bold'),
    ...table(
      screen,
      [{ shrink: 'end' }, { shrink: 'end' }, {}],
      hooks
        .filter(({ settings }) => settings === path)
        .map(({ event, bundle, works }) => [
          { text: event, lead: '  ' },
          { text: bundle, style: 'dim' },
          works ? { text: 'works', style: 'green' } : { text: 'unproven', style: 'red' },
        ]),
    ),
  ]);
  const verdict = ok
    ? `The hooks work, and record to ${screen.show(data)}.${client?.known ? ` briefed knows Claude Code ${client.version}.` : ''}`
    : 'Sessions that start here may go unrecorded.';
  return sections(...installs, ...problems.map((each) => problemLines(each, screen)), paragraph(screen, verdict));
}
