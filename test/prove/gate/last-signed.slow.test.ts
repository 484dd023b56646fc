import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { drive, read, VERSIONS } from '../../support/claude-code.js';
import { scoped } from '../../support/fixture.js';
import { noticesOf } from '../../support/mod.js';
import { needs } from '../../support/needs.js';

needs('bwrap');
needs('ssh-keygen');

const RULE = '.claude/rules/db.md';
const files = {
  // ssh-keygen does not start for a user who has no name.
  '/etc/passwd': `dev:x:${process.getuid?.()}:0::/home/dev:/bin/sh\n`,
  'CLAUDE.md': 'ROOT-v1',
  [RULE]: scoped('db/**', 'RULE-v1'),
  'db/a.sql': 'x',
};

/** Manifests are written with another data folder, as in CI, so this machine has no copies. */
const FUNCTIONS = `
  commit() { git add -A; git commit -qm Change; }
  edit() { sed -i "s/-v[0-9]/-$1/" CLAUDE.md ${RULE}; }
  propose() { (export BRIEFED_HOME=/tmp/ci; briefed approve --yes "$@"); commit; }
  sign() { propose --key /home/dev/\${1:-ci}; }
  trust() { ssh-keygen -q -t ed25519 -N '' -f /home/dev/$1; briefed trust /home/dev/$1.pub; }
`;
const SETUP = `${FUNCTIONS} git remote add origin https://example.com/acme/shop.git; commit; trust ci`;
const READ_DB = [{ tools: [read('db/a.sql')] }];

function session(history, version = VERSIONS[0], steps = READ_DB) {
  return drive({ files, before: `${SETUP}\n${history}\nbriefed init --user --gate enforce`, steps }, version);
}

/** The versions of the two files that are anywhere in these requests. */
function versionsIn(requests) {
  return [...new Set(JSON.stringify(requests).match(/(?:ROOT|RULE)-v\d/g))].sort();
}

function refusalsOf(run) {
  return JSON.stringify(run.raw.output).match(/was not sent|was not run|The gate failed/g) ?? [];
}

function verdictOf({ passed, violations, gaps }) {
  return { passed, violations, gaps: gaps.filter(({ fails }) => fails).map(({ kind }) => kind) };
}

const PASSED = { passed: true, violations: [], gaps: [] };
const MERGED =
  'sign; git checkout -qb work; edit v2; propose; git checkout -q main; git merge -q --no-ff work -m Merge';

/** For each history: the version that the model gets, and what the gate does with the files on disk. */
const HISTORIES = {
  'after a merge that CI has not signed yet': [MERGED, 'v1', 'replaced'],
  'an old branch with its own manifest': ['sign; git branch old; edit v2; sign; git checkout -q old', 'v1'],
  'an old branch without a manifest': ['git branch old; edit v2; sign; git checkout -q old', 'v2', 'replaced'],
  'an old branch whose key was rotated': [
    'sign; git branch old; trust new; edit v2; sign new; briefed trust --revoke /home/dev/ci.pub; git checkout -q old',
    'v2',
    'replaced',
  ],
};

describe.each(VERSIONS)('Claude Code %s', (version) => {
  // Finding the manifest does not depend on the version, so the older one runs only the first history.
  const histories = Object.entries(HISTORIES).slice(0, version === VERSIONS[0] ? undefined : 1);

  test.each(histories)(
    '%s: the model gets the last signed text, and the audit passes',
    (_, [history, sent, action]) => {
      const run = session(history, version);
      expect(versionsIn(run.raw.requests)).toEqual([`ROOT-${sent}`, `RULE-${sent}`]);
      expect(refusalsOf(run)).toEqual([]);
      expect(
        noticesOf(run)
          .join()
          .match(/replaced by its signed version/g) ?? [],
      ).toHaveLength(action ? 2 : 0);
      expect(JSON.stringify(run.raw.requests)).not.toContain('not authorised');
      const audit = run.json('audit');
      expect(verdictOf(audit)).toEqual(PASSED);
      expect(audit.gate.map((each) => each.action)).toEqual(action ? [action, action] : []);
    },
  );

  test('an approval during a session reaches the files that were replaced before it', () => {
    const run = session('sign; edit v2', version, [...READ_DB, { shell: `${FUNCTIONS} sign` }, {}]);
    const [, beforeApproval, nextPrompt, promptAfterThat] = run.requests.map((request) => versionsIn(request));
    expect(beforeApproval).toEqual(['ROOT-v1', 'RULE-v1']);
    expect(nextPrompt).toContain('ROOT-v2');
    expect(promptAfterThat).toEqual(['ROOT-v1', 'ROOT-v2', 'RULE-v2']);
    expect(noticesOf(run)).toHaveLength(2);
    expect(verdictOf(run.json('audit'))).toEqual(PASSED);
  });
});

test('a worktree uses the history of its repository, and a bundle is judged by the same manifest', () => {
  const run = session(`${MERGED}; mv /repo/.git /home/dev/main.git; git -C /home/dev/main.git config core.bare true
    find /repo -mindepth 1 -delete; git -C /home/dev/main.git worktree add -q /repo main`);
  expect(versionsIn(run.raw.requests)).toEqual(['ROOT-v1', 'RULE-v1']);
  expect(verdictOf(run.json('audit'))).toEqual(PASSED);
  const data = '/home/dev/.local/share/briefed';
  expect(run.run('ledger', 'export', '/home/dev/bundle')).toMatchObject({ status: 0 });
  writeFileSync(run.path('/home/dev/ledger.pub'), run.run('ledger', 'key').stdout);
  const keys = ['--key', '/home/dev/ledger.pub', '--signers', `${data}/allowed_signers`];
  expect(run.json('ledger', 'verify', '/home/dev/bundle', ...keys)).toMatchObject({ intact: true, audit: PASSED });
});

test.each([
  ['a repository with no manifest', 'true', PASSED],
  [
    'a shallow clone that lacks the last signed manifest',
    `${MERGED}; git clone -q --depth 1 file:///repo /home/dev/clone; rm -rf .git; mv /home/dev/clone/.git .
    git remote set-url origin https://example.com/acme/shop.git`,
    { passed: false, violations: [], gaps: ['no-valid-manifest'] },
  ],
])('%s: the instructions are withheld, and the session goes on', (_, history, verdict) => {
  const run = session(history);
  expect([versionsIn(run.raw.requests), refusalsOf(run), run.requests.length]).toEqual([[], [], 2]);
  expect(
    noticesOf(run)
      .join()
      .match(/: withheld, because/g),
  ).toHaveLength(2);
  expect(verdictOf(run.json('audit'))).toEqual(verdict);
});

const REVOKE = 'briefed trust --revoke /home/dev/ci.pub --since';
const NOW = '"$(date -u +%FT%T.%3NZ)"';

/** For each rotation: what happens before each later session, and the version that the model then gets. */
const ROTATIONS = {
  planned: [
    ['git branch old; trust new; sign new; edit v2; sign new', 'v2'],
    [`${REVOKE} ${NOW}; git checkout -q old`, 'v1'],
  ],
  'after a leak': [
    [`leaked=${NOW}; edit v6; sign; ${REVOKE} "$leaked"`, 'v1'],
    ['trust new; edit v2; sign new', 'v2'],
  ],
};

test.each(Object.entries(ROTATIONS))(
  'a key rotation (%s) blocks nobody, and the audit stays green',
  { timeout: 180_000 },
  (_, later) => {
    const steps = [{}, ...later.map(([shell]) => ({ shell: `${FUNCTIONS} ${shell}`, restart: [] }))];
    const run = session('sign', VERSIONS[0], steps);
    const sent = ['v1', ...later.map(([, version]) => version)];
    expect(run.requests.map((request) => versionsIn(request))).toEqual(sent.map((version) => [`ROOT-${version}`]));
    expect(refusalsOf(run)).toEqual([]);
    const audit = run.json('audit');
    expect([audit.sessions, verdictOf(audit)]).toEqual([3, PASSED]);
    expect(run.json('trust')).toMatchObject({ gate: { mode: 'enforce' }, signers: [{ state: 'revoked' }, {}] });
  },
);

test('the policy "block" makes an enforce install refuse the prompt', () => {
  const run = session(`echo '{"policy":{"gate":"block"}}' > .claude/briefed.json; sign; edit v2`, VERSIONS[0], [{}]);
  expect([run.requests, refusalsOf(run)[0]]).toEqual([[], 'was not sent']);
});
