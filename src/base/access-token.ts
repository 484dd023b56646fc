import { randomBytes } from 'node:crypto';

/** An enrolment token has a prefix of its own, so that `init` can tell it from an ingest token without asking. */
export function generateToken(isForEnrolment = false): string {
  return `briefed_${isForEnrolment ? 'enrol_' : ''}${randomBytes(32).toString('base64url')}`;
}

export function isEnrolmentToken(token: string): boolean {
  return /^briefed_enrol_[\w-]{43}$/.test(token);
}
