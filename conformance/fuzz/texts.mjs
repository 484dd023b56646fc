// Random instruction files: frontmatter, comments and imports in every kind of Markdown.

export const PATTERNS = [
  'src/**',
  'src/*',
  '/src/**',
  'src',
  'src/',
  '**/*.ts',
  '*.ts',
  '*.{ts,tsx}',
  'src/api/**',
  'src/**/*.ts',
  './src/**',
  '**/api/**',
  'api/*',
  'lib/**',
  '{src,lib}/**',
  '**',
  '**/*',
  '*',
  '!*.tsx',
  '!src/api/**',
  'SRC/*.TS',
  'a.ts',
  '[ab].ts',
  'pkg/**',
  'pkg/src/*',
  'src/**.ts',
  '?.ts',
  '*.md',
  '{a,{b,c}}.ts',
  'link/*',
  'src/*/*.ts',
  '',
];

const PLACES = [
  '@%',
  '@%',
  '@%',
  'See @% for more.',
  'See @%.',
  '- @%',
  '- item `cat @% now`',
  '1. **@%**',
  '> @%',
  '# @%',
  '`@%`',
  '(@%)',
  '```\n@%\n```',
  '    @%',
  '<div>\n@%\n</div>',
  '<!-- @% -->',
  '<!-- c --> @%',
  '[@%](x)',
  '| a | @% |',
  '@%#part',
  '@%, then',
  '- a\n  - @%',
  '- a\n\n  @%',
  '<b> @% </b>',
  '*@%*',
  'a\\\n@%',
  '- <!-- @% -->',
  '"@%"',
  '[x]: @%',
  'a <!-- @% --> b',
];
const FILLERS = [
  'Plain words.',
  '<!-- note -->',
  '<!-- two\nlines -->',
  '  <!-- a --> kept <!-- b -->',
  '- one\n- two',
  '[ref]: https://example.com',
  '---',
  'Кратко.',
  '\tTabbed',
  '> <!-- quoted -->',
  '```\n<!-- code -->\n```',
  '@alice',
  '<!--',
];

export function frontmatter({ pick, some, chance }) {
  const patterns = some(1, 3, () => pick(PATTERNS));
  const quoted = patterns.map((pattern) => JSON.stringify(pattern));
  const paths = pick([
    `paths:\n${quoted.map((item) => `  - ${item}\n`).join('')}`,
    `paths:\n${quoted.map((item) => `  - ${item}\n`).join('')}`,
    `paths:\n${patterns.map((item) => `${pick(['  ', '\t', ''])}- ${item}\n`).join('')}`,
    `paths: [${quoted.join(', ')}]\n`,
    `paths: "${patterns.join(', ')}"\n`,
    `paths: ${patterns.join(', ')}\n`,
    `${pick(['globs', 'paths'])}: ${quoted[0]}${pick(['', ' # why'])}\n`,
  ]);
  const other = chance(0.3)
    ? pick(['description: use when: editing\n', 'name: x\n', 'a: b --- c\n', '# comment\n', 'tags: [a, b]\n'])
    : '';
  return `${chance(0.04) ? '\n' : ''}---\n${chance(0.5) ? other + paths : paths + other}---\n`;
}

/** `name` makes the text unique; `target` gives the path of an import. */
export function document(random, name, target, oddsOfPaths) {
  const { pick, some, chance } = random;
  if (chance(0.05)) return pick(['', '\n', '<!-- only -->', 'shared text', 'shared text\n']);
  const parts = some(0, 4, () => (chance(0.6) ? pick(PLACES).replace('%', target()) : pick(FILLERS)));
  parts.splice(chance(0.7) ? 0 : parts.length, 0, `Text of ${name}`);
  const body = parts.map((part) => part + pick(['\n\n', '\n\n', '\n'])).join('');
  const text = (chance(0.05) ? '\uFEFF' : '') + (chance(oddsOfPaths) ? frontmatter(random) : '') + body;
  return chance(0.08) ? text.replaceAll('\n', '\r\n') : text;
}
