export const definitionHandlers = {};
