import { onTestFinished, vi } from 'vitest';
import { fixture } from './fixture.js';

/** A fixture whose files are committed on `main`. Git, when started by this process, gets the fixture's home. */
export function committed(files) {
  const machine = fixture(files);
  for (const [name, value] of Object.entries({ ...machine.env, XDG_CONFIG_HOME: machine.home }))
    vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const commit = () => {
    machine.git('add', '-A');
    machine.git('commit', '-q', '--allow-empty', '-m', 'A change');
  };
  machine.git('init', '-q', '-b', 'main');
  commit();
  return { ...machine, commit };
}
