import { invalidArgument } from '../../base/errors.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { readMachineConfig } from '../../prove/approval/trust.js';
import type { ExportSettings } from '../exporters/destination.js';
import { parseWebhookEvents } from '../exporters/events.js';
import { otlpDestination } from '../exporters/otlp.js';
import { webhookDestination } from '../exporters/webhook.js';
import { DEFAULT_SILENT_DAYS } from '../silent-machines.js';

const DEFAULT_HOLD_SECONDS = 60;

export interface JobFlags {
  retain?: string;
  otlp?: string;
  webhook?: string;
  webhookEvents?: string;
}

export interface JobSettings extends ExportSettings {
  retainDays?: number;
}

function parseRetentionDays(text: string): number {
  const days = Number(/^(\d{1,5}) ?(?:d|days?)?$/i.exec(text.trim())?.[1]);
  if (days >= 1 && days <= 36_500) return days;
  throw invalidArgument(`Invalid --retain "${text}". Expected 1 to 36500 days.`);
}

/** A URL may contain a secret, so error messages never include it. */
function parseReceiverUrl(text: string, name: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw invalidArgument(`Invalid ${name} URL. It must start with https:// or http://.`);
  if (url.username || url.password) throw invalidArgument(`Remove the user name and password from the ${name} URL.`);
  return url;
}

/** Flags and environment variables override `config.json` in the data folder. */
export function readJobSettings(flags: JobFlags, data: string, env: NodeJS.ProcessEnv): JobSettings {
  const { retainDays, outputs = {} } = readMachineConfig(new HostFiles(diskHost), data) ?? {};
  const { otlp = outputs.otlp, webhook = outputs.webhook, retain } = flags;
  const secret = env.BRIEFED_WEBHOOK_SECRET || outputs.webhookSecret;
  const events = parseWebhookEvents(flags.webhookEvents?.split(/[\s,]+/) ?? outputs.webhookEvents ?? ['violation']);
  if (flags.webhookEvents !== undefined && webhook === undefined)
    throw invalidArgument('--webhook-events needs a webhook. Add --webhook URL.');
  return {
    retainDays: retain === undefined ? retainDays : parseRetentionDays(retain),
    destinations: [
      ...(otlp === undefined ? [] : [otlpDestination(parseReceiverUrl(otlp, 'OTLP'), env)]),
      ...(webhook === undefined ? [] : [webhookDestination(parseReceiverUrl(webhook, 'webhook'), secret, events)]),
    ],
    diffs: outputs.diffs ?? false,
    holdSeconds: outputs.holdSeconds ?? DEFAULT_HOLD_SECONDS,
    silentDays: outputs.silentDays ?? DEFAULT_SILENT_DAYS,
  };
}
