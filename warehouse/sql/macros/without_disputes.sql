-- A board's doubts (spans in which it may be wrong), except those raised because our ranks differ from NVIDIA's. If no
-- other doubt holds, nothing explains such a difference, and `anomalies` lists it.
create or replace macro without_disputes(doubts) as [doubt for doubt in doubts if doubt.reason <> 'disputed']
