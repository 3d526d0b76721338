export const powers = {
  owner: 'Owner: answers, and manages devices',
  approver: 'Approver: reads and answers',
  viewer: 'Viewer: reads, but cannot answer',
};
