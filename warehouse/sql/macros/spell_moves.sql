-- A list of relative changes in words; null if nothing changed. [-0.1] gives `fell by 10.0%`. If only some items went
-- one way, they are counted: [0.05, 0.1, 0.2, -0.015] gives `rose by 5.0% to 20.0% on 3 and fell by 1.5% on 1`.
create or replace macro spell_moves(changes) as
nullif(array_to_string([
    concat(
        way.verb,
        ' by ',
        spell_percent(list_min(way.sizes)),
        ' to ' || nullif(spell_percent(list_max(way.sizes)), spell_percent(list_min(way.sizes))),
        case when len(way.sizes) < len(changes) then ' on ' || len(way.sizes) end
    )
    for way in [
        {'verb': 'rose', 'sizes': [size for size in changes if size > 0]},
        {'verb': 'fell', 'sizes': [-size for size in changes if size < 0]}
    ]
    if len(way.sizes) > 0
], ' and '), '')
