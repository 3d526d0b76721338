const MINUTE = 60_000;

/** Every stated limit. Each is set well above real use; docs/reference.md lists them. */
export const limits = {
  bodyBytes: 256 * 1024,
  /** `JSON.parse` takes any depth, but `JSON.stringify` runs out of stack. */
  jsonLevels: 100,
  /** How much of an approval's text travels in the state. The rest is fetched on demand. */
  inlineDetailBytes: 16 * 1024,
  /** Of the longer texts of all that is open together, and again of all that is settled. Those past it travel in brief. */
  inlineTotalBytes: 256 * 1024,
  /** Texts of this much in all always travel whole, so that a plain approval stays one tap however much else waits. */
  inlineShortBytes: 2 * 1024,
  /** Of any other text in the state, such as a title or a folder. */
  inlineFieldChars: 4_096,
  /** Of any list in the state. */
  inlineItems: 200,
  /** A session whose box gives it a longer id is left out. */
  idChars: 256,
  /** The one that changed longest ago leaves the state first. */
  sessionsInStatePerBox: 5_000,
  /** More of a box's requests come in as these are settled. */
  openApprovalsPerBox: 10_000,
  runningTasksPerToken: 10_000,
  webhookBytes: 16 * 1024,
  commandWords: 10_000,
  /** Of the command or diff in a terminal's prompt. */
  promptDetailChars: 6 * 1024 * 1024,
  questionChars: 32_000,
  /** The body that a caller can attach to a question or a notice. */
  detailBytes: 1024 * 1024,
  /** Of a request that can hold a detail. In JSON, one byte of it can take six. */
  bodyWithDetailBytes: 7 * 1024 * 1024,
  /** Of the details and options of all that waits at the desk, and again of all that agents wait on. */
  pendingDetailBytes: 64 * 1024 * 1024,
  pendingDetailBytesPerToken: 16 * 1024 * 1024,
  /** Of the open requests of one session of an ACP agent, with their cards. It has room for the longest line. */
  pendingBytesPerAcpSession: 32 * 1024 * 1024,
  /** Of the conversations that wait in memory while the disk is full. */
  unstoredBytesPerBox: 16 * 1024 * 1024,
  /** Of the bodies of all open requests that are an agent's or can hold images. */
  openBodyBytes: 64 * 1024 * 1024,
  openBodyBytesPerToken: 36 * 1024 * 1024,
  /** A body of this much is never refused for want of room, so that a plain ask always gets in. */
  uncountedBodyBytes: 4 * 1024,
  /** Well below what an ntfy server takes, which leaves room there for approvals. */
  noticesAtOnce: 20,
  noticesPerMinute: 4,
  linkChars: 2048,
  /** How much of the end of a longer text travels in the state too. */
  inlineDetailEndBytes: 2 * 1024,
  questionsPerAsk: 4,
  optionsPerQuestion: 50,
  labelChars: 200,
  optionDescriptionChars: 1_000,
  /** Of a note, or of an answer in words. */
  answerChars: 8_000,
  ruleLifeMs: 8 * 60 * MINUTE,
  projectRuleLifeMs: 30 * 24 * 60 * MINUTE,
  promptChars: 32_000,
  imagesPerPrompt: 4,
  imageBytes: 2 * 1024 * 1024,
  /** Of all stored pictures together. Past it, the oldest are deleted. */
  storedImageBytes: 256 * 1024 * 1024,
  agentOptions: 8,
  choicesPerAgentOption: 500,
  choiceIdChars: 200,
  agentCommands: 500,
  waitingPromptsPerSession: 8,
  waitingPrompts: 200,
  missionGoalChars: 8_000,
  sessionNameChars: 120,
  /** Of one answer or transcript entry. */
  entryChars: 64_000,
  /** Of the diff of a session's changes, or of what a commit or push would take. */
  changesChars: 1024 * 1024,
  changedFiles: 2_000,
  /** How long git gets to read them. */
  changesMs: 10_000,
  /** How long a card waits for what its commit or push would take, and a turn's end for its totals. */
  shipmentMs: 5_000,
  totalsMs: 2_000,
  /** Of the last readings of all sessions together. Past it, the oldest are deleted. */
  storedChangesBytes: 128 * 1024 * 1024,
  turnsInDetail: 200,
  endedSessionsInState: 200,
  listedSpends: 200,
  boxes: 100,
  /** The open sessions of each agent. Past it, the one heard from longest ago shows as ended. */
  terminalSessionsPerToken: 100,
  /** A session whose terminal has been silent this long shows as ended. */
  silentTerminalMs: 12 * 60 * MINUTE,
  /** The most that an owner can have a terminal's pushes wait. */
  terminalWaitSeconds: 3_600,
  keepDays: 365,
  historyPage: 50,
  agents: 200,
  /** Named on one request, and needed by it. */
  approvers: 20,
  holdSeconds: 150,
  /** A granted call whose caller has been silent this long shows as unsettled. */
  silentCallMs: MINUTE,
  runningPromptsPerBox: 16,
  nameChars: 60,
  keyChars: 200,
  devices: 200,
  pendingQuestions: 5_000,
  /** The share of each agent token, and of the terminal, so that one caller in a loop leaves room for the rest. */
  pendingQuestionsPerToken: 1_000,
  settledInState: 100,
  noticesInState: 20,
  /** Under the minute after which nginx cuts a silent reply. */
  pollSeconds: 55,
  openPollsPerDevice: 16,
  requestsPerSecond: 200,
  failedLoginsPerMinute: 20,
  /** From all addresses together, since a caller may be able to choose its own. */
  wrongCodesPerMinute: 200,
  pairingCodeMs: 10 * MINUTE,
  moveCodeMs: 24 * 60 * MINUTE,
  /** An allow older than this may no longer be what the person wants, so they are asked again. */
  allowShelfLifeMs: 15 * MINUTE,
  /** The longest command, target or question that a lock screen is trusted to show whole. */
  approvableChars: 120,
  /** Push services refuse, or silently cut, a longer plaintext. */
  pushBytes: 3993,
} as const;
