import { approved } from '../../server/jobs/support.js';

export const launching = (text) => (transcript) => transcript.launch({ 'CLAUDE.md': text });

/** A laptop with a signed manifest, and one session that loaded an unapproved CLAUDE.md. */
export function violating() {
  const made = approved();
  made.record('bad', launching('Use spaces.'));
  const json = (...args) => JSON.parse(made.run([...args, '--json']).stdout);
  const waive = (...args) => {
    const defaults = Object.entries({ '--reason': 'Reviewed.', '--key': made.key });
    return made.run(['waive', ...args, ...defaults.filter(([flag]) => !args.includes(flag)).flat(), '--yes']);
  };
  return { ...made, json, waive, outcome: (...args) => outcomeOf(json('audit', ...args)) };
}

/** The findings that fail an audit, and those that would without their waivers. */
export function outcomeOf({ passed, violations, gaps, waived, waivedGaps }) {
  const names = (findings) => findings.map(({ verdict, kind }) => verdict ?? kind);
  return {
    passed,
    open: names([...violations, ...gaps.filter(({ fails }) => fails)]),
    waived: names([...waived, ...waivedGaps]),
  };
}
