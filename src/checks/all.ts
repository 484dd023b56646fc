import type { Check } from './project.js';

export const CHECKS: Check[] = [];
