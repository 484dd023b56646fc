// Follows docs/guides/company.md through a week, with the real Claude Code, managed hooks and a collector.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bash, drive, read, VERSIONS } from '../support/claude-code.js';
import { needs } from '../support/needs.js';

needs('bwrap');
needs('ssh-keygen');

const FILES = {
  '/etc/passwd': `dev:x:${process.getuid?.()}:0::/home/dev:/bin/sh\n`,
  '/etc/claude-code/CLAUDE.md': 'COMPANY_TEXT\n',
  '/collector/managed/briefed/config.json': { json: { policy: { local: 'allow' } } },
  '.gitignore': 'node_modules\n.claude/worktrees\n',
  'CLAUDE.md': 'FIRST_TEXT\n',
  'api/CLAUDE.md': 'API_TEXT\n',
  'api/a.ts': 'export {};\n',
  '/edit.sh': 'echo EDITED_TEXT >>api/CLAUDE.md\n',
  'node_modules/dep/CLAUDE.md': 'DEPENDENCY_TEXT\n',
  'node_modules/dep/index.js': 'export {};\n',
};

/** The collector has its own home and managed folder, from which `deploy` copies. Its port exists only inside the sandbox. */
const COMMANDS = `set -e
export GIT_AUTHOR_NAME=dev GIT_AUTHOR_EMAIL=dev@example.com GIT_COMMITTER_NAME=dev GIT_COMMITTER_EMAIL=dev@example.com
collector() (cd /collector; HOME=/collector BRIEFED_HOME=/collector/data BRIEFED_MANAGED_DIR=/collector/managed node /pkg/dist/cli.cjs "$@")
deploy() { cp -R /collector/managed/briefed /etc/claude-code; }
commit() { git add -A; git commit -qm "$1"; }
sign() { BRIEFED_HOME=/ci briefed approve --yes --key "$1"; commit Sign; }`;

const ROLL_OUT = `mkdir /results
git remote add origin https://example.com/acme/shop.git
ssh-keygen -q -t ed25519 -N '' -C approvals -f /collector/org
ssh-keygen -q -t ed25519 -N '' -C security -f /collector/security
collector trust --managed org.pub
collector trust --managed security.pub
deploy
collector token create laptops --role enrol --expires 7d --uses 300 >/collector/token
collector serve </dev/null >/collector/log 2>&1 &
for try in $(seq 600); do grep -qs 'The collector is at' /collector/log && break; sleep 0.1; done
briefed init --managed --gate warn --collector http://127.0.0.1:7311 --machine laptop-17 --token-file - </collector/token
briefed approve --managed --yes --key /collector/org
commit Start; sign /collector/org
git branch old
echo UNREVIEWED_TEXT >CLAUDE.md`;

const ENFORCE = `git checkout -q CLAUDE.md
briefed sync
collector audit --all --json >/results/warn.json || test $? = 1
collector waive CLAUDE.md --project example.com/acme/shop --reason Reviewed --key security --yes
briefed init --managed --gate enforce
git checkout -qb edit; echo SECOND_TEXT >CLAUDE.md; briefed approve --yes; commit Edit`;

const ROTATE = `briefed sync
ssh-keygen -q -t ed25519 -N '' -C approvals-2 -f /collector/new
collector trust --managed new.pub
deploy
briefed approve --managed --yes --key /collector/new
sign /collector/new
collector trust --managed --revoke org.pub --since "$(date -u +%FT%T.%3NZ)"
deploy`;

const NEW_REPOSITORY = `rm -rf .git .claude node_modules; git init -q -b main .
git remote add origin https://example.com/acme/new.git; echo NEW_TEXT >CLAUDE.md; commit Start
node /pkg/dist/cli.cjs doctor --json >/results/doctor.json`;

const CLOSE = `briefed sync
collector audit --all --json >/results/collector.json || test $? = 1
briefed sync
node /pkg/dist/cli.cjs audit --all --json >/results/laptop.json || test $? = 1
collector projects --json >/results/projects.json
collector ledger erase --project example.com/acme/new --yes
collector ledger export /results/evidence --all --since 90d
collector ledger key >/results/ledger.pub
mkdir /auditor; cp /collector/managed/briefed/allowed_signers /auditor
HOME=/auditor BRIEFED_HOME=/auditor BRIEFED_MANAGED_DIR=/auditor node /pkg/dist/cli.cjs ledger verify /results/evidence --key /results/ledger.pub --signers /auditor/allowed_signers >/results/verify.txt
collector token revoke laptop-17
collector ledger erase --machine laptop-17 --yes
collector audit --all --json >/results/erased.json || test $? = 1`;

test.each(VERSIONS)(
  'a week under enforce with %s blocks nobody, and its audit passes',
  { timeout: 600_000 },
  (version) => {
    const session = (script, more = {}) => ({ shell: `${COMMANDS}\n${script}`, restart: [], ...more });
    const week = [
      ['an unapproved edit under warn', {}, 'UNREVIEWED'],
      ['an edit on a branch', session(ENFORCE), 'FIRST'],
      ['a merge that is not signed yet', session('git checkout -q main; git merge -q edit'), 'FIRST'],
      [
        "a dependency's CLAUDE.md",
        session('sign /collector/org', { tools: [read('node_modules/dep/index.js')] }),
        'SECOND',
      ],
      [
        'an edit during a session',
        session('true', { tools: [read('api/a.ts'), bash('sleep 1; sh /edit.sh'), bash('true')] }),
        'SECOND',
        'API',
      ],
      ['a worktree', session('git checkout -q api', { restart: ['--worktree', 'side'] }), 'SECOND'],
      ['a key rotation', session(ROTATE), 'SECOND'],
      ['an old branch', session('git checkout -q old'), 'FIRST'],
      ['a new repository', session(NEW_REPOSITORY)],
      ['its first signature', session('sign /collector/new'), 'NEW'],
    ];
    const steps = [...week.map(([, step]) => step), session(CLOSE, { prompt: '/clear' })];
    const { requests, path } = drive({ files: FILES, before: `${COMMANDS}\n${ROLL_OUT}`, steps }, version);
    const result = (name) => JSON.parse(readFileSync(path(`/results/${name}.json`), 'utf8'));
    const outcome = ({ passed, violations, gaps, waived }) => ({
      passed,
      open: [...violations.map(({ verdict, path }) => `${verdict} ${path}`), ...gaps.filter(({ fails }) => fails)],
      waived: waived.length,
    });

    const sentIn = (index) =>
      new Set(JSON.stringify(requests.filter(({ step }) => step === index)).match(/[A-Z]+(?=_TEXT)/g));
    expect(week.map(([name], index) => [name, ...sentIn(index)])).toEqual(
      week.map(([name, , ...texts]) => [name, 'COMPANY', ...texts]),
    );
    expect(outcome(result('warn'))).toEqual({ passed: false, open: ['changed /repo/CLAUDE.md'], waived: 0 });
    expect(result('doctor').problems.map(({ code }) => code)).toContain('nothing-approved');
    expect(outcome(result('collector'))).toEqual({ passed: true, open: [], waived: 1 });
    expect(outcome(result('laptop'))).toEqual(outcome(result('collector')));
    expect(outcome(result('erased'))).toEqual({ passed: true, open: [], waived: 0 });
    expect(result('erased').waivedGaps.map(({ kind }) => kind)).toEqual(['pruned']);
    expect(JSON.stringify(result('projects'))).toMatch(/acme\/new/);
    expect(readFileSync(path('/results/verify.txt'), 'utf8')).toContain('Audit passed.');
  },
);
