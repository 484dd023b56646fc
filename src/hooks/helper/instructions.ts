export const instructionHandlers = {};
