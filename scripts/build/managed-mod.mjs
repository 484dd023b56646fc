import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/**
 * Writes the organisation's plugin beside the hooks, as a marketplace of its own. It names no path, so a fleet deploys
 * it by copying dist/hooks. The names are those of src/base/own-mod.ts.
 */
export function buildManagedMod() {
  const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
  const description = 'Runs keep and the gate inside Claude Code. Installed by briefed init --managed.';
  const files = {
    '.claude-plugin/marketplace.json': json({
      name: 'briefed-managed',
      owner: { name: 'briefed' },
      plugins: [{ name: 'briefed-mod', source: './' }],
    }),
    '.claude-plugin/plugin.json': json({ name: 'briefed-mod', description }),
    'hooks/hooks.json': json({ modules: ['./register.js'] }),
    'hooks/options.js': 'export default { via: "managed" };\n',
    'hooks/register.js': readFileSync('dist/hooks/mod.mjs'),
  };
  for (const [name, content] of Object.entries(files)) {
    const path = join('dist/hooks/managed-mod', name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}
