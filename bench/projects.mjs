import { cpSync, linkSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const RULES = 200;
export const DEAD_RULES = 20;
const PACKAGES = 100;
const FILES_PER_FOLDER = 20;
const ENDINGS = ['.ts', '.ts', '.tsx', '.test.ts', '.json', '.css', '.py'];

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function smallProject(folder) {
  cpSync(fileURLToPath(new URL('../example', import.meta.url)), folder, { recursive: true });
  mkdirSync(join(folder, '.git'));
  return folder;
}

/** Anchored, floating, braced and bracketed patterns in equal parts, and some that match nothing. */
function patternOf(rule) {
  if (rule < DEAD_RULES) return rule % 2 ? `legacy/part-${rule}/**` : `**/*.gone${rule}`;
  const n = rule % PACKAGES;
  return [
    `packages/p${n}/**`,
    `packages/p${n}/src/**/*.{ts,tsx}`,
    `**/area-${n % 5}/**/*.test.ts`,
    `**/module-${n % 10}/*.[tj]s`,
  ][rule % 4];
}

/** A monorepo of 100 packages, with 200 scoped rules of about 1 KB and a CLAUDE.md in every fifth package. */
export function largeProject(folder, files) {
  const advice = (name) =>
    Array.from(
      { length: 14 },
      (_, n) => `- In ${name}, step ${n} calls \`helper${n}\` and checks its result before it returns.\n`,
    ).join('');
  mkdirSync(join(folder, '.git'), { recursive: true });
  write(join(folder, '.gitignore'), 'node_modules/\ndist/\n*.log\n*.py[cod]\n.env*\n');
  write(join(folder, 'CLAUDE.md'), `# Monorepo\n\n${advice('the root')}`);
  for (let rule = 0; rule < RULES; rule++) {
    write(
      join(folder, '.claude', 'rules', `rule-${rule}.md`),
      `---\npaths:\n  - "${patternOf(rule)}"\n---\n\n# Rule ${rule}\n\n${advice(`rule ${rule}`)}`,
    );
  }
  for (let n = 0; n < PACKAGES; n += 5) write(join(folder, 'packages', `p${n}`, 'CLAUDE.md'), advice(`package ${n}`));
  for (let n = 0; n < files / FILES_PER_FOLDER; n++) {
    const place = Math.floor(n / PACKAGES);
    const leaf = join(
      folder,
      'packages',
      `p${n % PACKAGES}`,
      'src',
      `area-${Math.floor(place / 10)}`,
      `module-${place % 10}`,
    );
    const [first, ...others] = Array.from({ length: FILES_PER_FOLDER }, (_, k) =>
      join(leaf, `file-${n}-${k}${ENDINGS[k % ENDINGS.length]}`),
    );
    write(first, '');
    // Hard links are quick to make, and a listing cannot tell them from files.
    for (const other of others) linkSync(first, other);
  }
  return folder;
}
