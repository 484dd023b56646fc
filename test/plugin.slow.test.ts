import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { drive, VERSIONS } from './support/claude-code.js';
import { fixture, PACKAGE } from './support/fixture.js';
import { needs } from './support/needs.js';

const text = (name) => readFileSync(join(PACKAGE, name), 'utf8');
const SKILL = text('plugin/skills/review/SKILL.md');
const BODY = SKILL.split('\n---\n')[1].trim().replace('$ARGUMENTS', 'the database rules');
const COMMANDS = [...new Set([...SKILL.matchAll(/[`(]briefed ([a-z][^`)]*)/g)].map(([, words]) => words))];

test('the plugin has the version of the package', () => {
  expect(JSON.parse(text('plugin/.claude-plugin/plugin.json')).version).toBe(JSON.parse(text('package.json')).version);
});

test.each(COMMANDS)('the skill names a command that runs: briefed %s', (words) => {
  const { run } = fixture({ 'CLAUDE.md': `# Rules\n\nBe brief.\n\n## Style\n\n${'Use plain words. '.repeat(200)}\n` });
  const { status, stdout, stderr } = run(words.replace('TARGET', 'CLAUDE.md#Style').split(' '));
  expect(status, stderr).toBe(0);
  if (words.endsWith('--json')) expect(JSON.parse(stdout).schema).toBe(1);
});

describe('with the real Claude Code', () => {
  needs('bwrap');

  test.each(VERSIONS)('%s validates and installs it, and sends the skill only when it is invoked', (version) => {
    const before = ['validate /pkg', 'validate /pkg/plugin', 'marketplace add /pkg', 'install briefed@briefed']
      .map((words) => `claude plugin ${words} >>/repo/plugin.log 2>&1`)
      .join('\n');
    const steps = [{}, { prompt: '/briefed:review the database rules' }];
    const { requests, path } = drive({ files: { 'CLAUDE.md': 'Be brief.' }, before, steps }, version);
    const log = readFileSync(path('repo/plugin.log'), 'utf8');
    expect(log.match(/Validation passed$/gm), log).toHaveLength(2);
    expect(log).toContain('Successfully installed');
    const [first, second] = requests.map(({ body }) => JSON.stringify(body));
    expect(first).not.toContain('briefed:review');
    expect(second).toContain(JSON.stringify(BODY).slice(1, -1));
  });

  test.each(VERSIONS)('%s loads it together with the mod', (version) => {
    const before = [
      'claude plugin marketplace add /pkg >/dev/null && claude plugin install briefed@briefed >/dev/null',
      'briefed init --user --keep --gate enforce',
    ].join('\n');
    const steps = [{ prompt: '/briefed:review the database rules' }, { prompt: '/briefed' }];
    const { raw, requests } = drive({ files: { 'CLAUDE.md': 'UNSIGNED_TEXT' }, before, steps }, version);
    expect(requests).toHaveLength(1);
    expect(JSON.stringify(requests)).toContain(JSON.stringify(BODY).slice(1, -1));
    expect(JSON.stringify(requests)).not.toContain('UNSIGNED_TEXT');
    expect(raw.output.findLast(({ type }) => type === 'result').result).toMatch(/withheld[\s\S]*CLAUDE\.md/i);
  });
});
