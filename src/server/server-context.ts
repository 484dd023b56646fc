import type { IngestFolders } from '../observe/ledger/ingest.js';
import type { Ledger } from '../observe/ledger/ledger.js';
import type { HomeFolder } from '../observe/sessions/privacy/home.js';
import type { Trust } from '../prove/approval/trust.js';
import type { ProcessMetrics } from './metrics/process.js';

/** The machine that a local dashboard shows. A collector has none, and never opens a project's files. */
export interface LocalMachine extends IngestFolders {
  managedDir: string;
  /** The folder that the Context view explains. */
  cwd: string;
  /** Whether to read the transcripts of every project. By default only those of the project at `cwd` are read. */
  all?: boolean;
  /** A random token with the role `read`. It is new for each run, and is printed only to the owner. */
  secret: string;
}

export interface ReadingProgress {
  task: string;
  done: number;
  /** 0 while the amount of work is unknown. */
  total: number;
}

export interface ReadingStatus {
  /** Present while the History and Sessions views would cover only a part of the sessions. */
  reading?: ReadingProgress;
  /** Why the last attempt to read new sessions failed. */
  ingestProblem?: string;
}

/** The state that all routes and background jobs share. */
export interface ServerContext {
  ledger: Ledger;
  local?: LocalMachine;
  /** Set for a PostgreSQL ledger: the data folder, where `ledger move` may have left the old SQLite file. */
  embeddedData?: string;
  /** This machine's home folder, which a collector does not show to its readers. */
  home?: HomeFolder;
  /** The state of the job that reads sessions. Absent until that job starts. */
  intake?: ReadingStatus;
  metrics: ProcessMetrics;
  /** Reads the current signers and policy from disk. */
  trust(): Trust;
  /** Writes one line to the operator's log. */
  log(message: string): void;
}
