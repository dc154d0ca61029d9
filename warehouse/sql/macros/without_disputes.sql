-- Takes a ranking's doubts (periods when it may be wrong), and drops those raised because our ranks differ from
-- NVIDIA's. The `anomalies` view lists such a difference only if none of the remaining doubts explains it.
create or replace macro without_disputes(doubts) as [doubt for doubt in doubts if doubt.reason <> 'disputed']
