import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A clock for the processes that get `env`. `shift` moves it away from the real time, also while they run. */
export function shiftedClock({ top }) {
  const [preload, offset] = [join(top, 'clock.cjs'), join(top, 'clock-offset')];
  const shift = (ms) => {
    writeFileSync(`${offset}.new`, `${ms}`);
    renameSync(`${offset}.new`, offset);
  };
  shift(0);
  writeFileSync(
    preload,
    `const { readFileSync } = require('node:fs');
    const Real = Date;
    const now = () => Real.now() + Number(readFileSync(${JSON.stringify(offset)}, 'utf8'));
    globalThis.Date = class extends Real {
      constructor(...args) { super(...(args.length > 0 ? args : [now()])); }
      static now = now;
    };`,
  );
  return { env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` }, shift };
}
