import { isBriefedError, orBriefedError } from '../../base/errors.js';
import { type DoctorProblem, doctorWarning } from '../../install/problems.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { readTrust } from '../../prove/approval/trust.js';
import { type TrustDifference, trustDifferences } from '../../prove/approval/trust-changes.js';
import { differenceSubject } from '../../prove/approval/trust-wording.js';
import { collectorTrustPath, readCollectorTrust } from './collector-trust.js';

const MAX_LISTED = 5;
/** These settings say how a gate acts, and decide no verdict. */
const GATE_SETTINGS = ['gate', 'override'];

function describe(difference: TrustDifference): string {
  const { before: here, after: there } = difference;
  const subject = differenceSubject(difference);
  if (here !== undefined && there !== undefined) return `${subject} is ${here} here and ${there} there`;
  return `${subject} is only ${here === undefined ? 'there' : 'here'}`;
}

/** For `briefed doctor`: how the files that this machine's gate goes by differ from those that its collector audits by. */
export function trustProblems(url: string, folders: { data: string; managedDir: string }): DoctorProblem[] {
  const copy = readCollectorTrust(folders.data, url);
  const own = copy && orBriefedError(() => readTrust(new HostFiles(diskHost), folders));
  if (!copy || !own) return [];
  const differences = isBriefedError(own)
    ? [`those here cannot be read (${own.message.replace(/\.$/, '')})`]
    : trustDifferences(own, copy.trust)
        .filter(({ kind, subject }) => kind !== 'policy' || !GATE_SETTINGS.includes(subject))
        .map(describe);
  if (differences.length === 0) return [];
  const more = differences.length > MAX_LISTED ? [`and ${differences.length - MAX_LISTED} more`] : [];
  const listed = [...differences.slice(0, MAX_LISTED), ...more].join('; ');
  const message = `This machine's signers and policy differ from those of ${url}: ${listed}.`;
  const remedy =
    "The gate goes by this machine's files. Ask whoever runs the collector to deploy its allowed_signers, revoked_keys, retired_manifests and policy here.";
  return [doctorWarning('trust-differs', collectorTrustPath(folders.data), message, remedy)];
}
