import type { On } from './engine.js';

export function registerInstructions(_on: On): void {}
