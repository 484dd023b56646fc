import { NO_SESSION } from './manifest-item.js';
import type { ObservationItem, ObservationOf } from './observation.js';
import { sha256Of } from './texts.js';

type SignedWaiver = Pick<ObservationOf<'waiver'>, 'statement' | 'signatureText'>;

function waiverId({ statement, signatureText }: SignedWaiver): string {
  return `${NO_SESSION}:waiver:${sha256Of(JSON.stringify([statement, signatureText]))}`;
}

/** A waiver for the ledger. Its id comes from its content, so it is stored once however often it is sent. */
export function waiverItem(signed: SignedWaiver, at: string): ObservationItem {
  const signature = sha256Of(signed.signatureText);
  return { id: waiverId(signed), observation: { kind: 'waiver', session: NO_SESSION, at, ...signed, signature } };
}

/** Whether the id and the signature's hash follow from the waiver's content. */
export function matchesWaiver(id: string, waiver: ObservationOf<'waiver'>): boolean {
  return id === waiverId(waiver) && waiver.signature === sha256Of(waiver.signatureText);
}
