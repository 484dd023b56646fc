// Builds the package for npm. A global install from git, which is how pre-commit installs it, brings no build tools.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/esbuild')) {
  // The flags undo those that the outer npm hands down through the environment.
  const local = '--global=false --location=project --prefix=. --include=dev';
  execSync(`npm ci ${local} --ignore-scripts --no-audit --no-fund --loglevel=error`, { stdio: ['ignore', 2, 2] });
}
await import('./build.mjs');
