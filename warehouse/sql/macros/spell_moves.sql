-- Relative changes in words, like `fell by 10.0%` or `rose by 5.0% to 20.0% on 3 and fell by 1.5% on 1`. Null if
-- nothing changed.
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
