import { describe, expect, it } from 'vitest';
import { withSlashes } from '../../src/base/paths.js';
import { check, explain } from '../../src/index.js';
import { fixture } from '../support/fixture.js';

const definition = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\nThe body.\n`;
const agent = (name) => ({ [`.claude/agents/${name}.md`]: definition(name, 'Reviews a change closely. '.repeat(20)) });

const EVERY_SOURCE = {
  '.git/HEAD': 'ref: refs/heads/main\n',
  'CLAUDE.md': 'Run the tests before you commit.\n',
  '.claude/skills/deploy/SKILL.md': definition('deploy', 'Deploys the shop.'),
  '.claude/skills/kit/.claude-plugin/plugin.json': { json: { name: 'kit' } },
  '.claude/skills/kit/skills/plan/SKILL.md': definition('plan', 'Plans the work.'),
  '.claude/output-styles/terse.md': definition('terse', 'Short answers.'),
  '.claude/settings.json': {
    json: {
      outputStyle: 'terse',
      language: 'Dutch',
      hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'cat notes.md' }] }] },
    },
  },
  ...agent('reviewer'),
};

describe('the total of the launch', () => {
  it('is the sum of the context, and of its parts by source', () => {
    const { context, tokens, breakdown } = explain(fixture(EVERY_SOURCE).options());
    const sum = (list) => list.reduce((total, each) => total + (each.tokens ?? 0), 0);

    expect(breakdown.bySource.map(({ kind }) => kind).sort()).toEqual([
      'agent-listing',
      'claude-md',
      'hook-output',
      'output-style',
      'setting',
      'skill-listing',
    ]);
    expect(sum(context)).toBe(tokens.total);
    expect(sum(breakdown.bySource)).toBe(tokens.total);
    expect(tokens.launch).toBe(context.find(({ kind }) => kind === 'claude-md').tokens);
    expect(breakdown.uncounted).toBe(1);
  });

  it('is the same figure in explain, why, check and trim', () => {
    const project = fixture(EVERY_SOURCE);
    // check and trim count the repository's plugin, which explain does only in a trusted project.
    project.write({
      '~/.claude.json': { json: { projects: { [withSlashes(project.path('.'))]: { hasTrustDialogAccepted: true } } } },
    });
    const { total } = explain(project.options()).tokens;

    expect(project.run(['explain']).stdout).toMatch(new RegExp(`At launch +~${total} `));
    for (const command of [['why', 'a.ts'], ['check'], ['trim']])
      expect(project.run(command).stdout).toContain(`The launch costs ~${total} tokens`);
  });

  it('names what it leaves out', () => {
    const project = fixture(EVERY_SOURCE);

    expect(project.run(['explain']).stdout).toMatch(/Not counted\n +Hook output: SessionStart/);
    expect(project.run(['check']).stdout.replace(/\s+/g, ' ')).toContain('Not counted: the text of 1 hook.');
  });

  it("is told apart from this machine's total in trim", () => {
    const project = fixture({ ...EVERY_SOURCE, '~/.claude/CLAUDE.md': 'Answer briefly.\n' });
    const { total } = explain(project.options()).tokens;

    expect(project.run(['trim']).stdout.replace(/\s+/g, ' ')).toContain(`it costs ~${total} here`);
  });

  it('is what the budget limits', () => {
    const project = fixture({ 'CLAUDE.md': 'Short.\n', ...agent('reviewer') });
    const { findings, tokens } = check(project.options({ budget: { launch: 50 } }));

    expect(tokens.launch).toBeLessThan(50);
    expect(findings.map(({ code, path, facts }) => [code, project.name(path), facts.tokens])).toEqual([
      ['over-budget', '.claude/agents/reviewer.md', tokens.total],
    ]);
  });

  it('is what grows when a change adds an agent', () => {
    const project = fixture({ 'CLAUDE.md': 'Short.\n' });
    project.git('init', '-q');
    project.git('add', '.');
    project.git('commit', '-qm', 'Start');
    project.write(agent('reviewer'));
    const { base, passed, tokens } = check(project.options({ base: 'HEAD', budget: { growth: 50 } }));

    expect(passed).toBe(false);
    expect(base.tokens.growth).toBe(tokens.total - tokens.launch);
    expect(base.entered).toEqual([
      {
        kind: 'agent-listing',
        name: 'reviewer',
        path: project.path('.claude/agents/reviewer.md'),
        tokens: base.tokens.growth,
      },
    ]);
  });
});
