-- A board's doubts, but for what the audit found. If none is left, a difference from the source is worth listing.
create or replace macro without_disputes(doubts) as [doubt for doubt in doubts if doubt.reason <> 'disputed']
