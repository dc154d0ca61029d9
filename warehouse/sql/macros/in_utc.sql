-- A time, a date or their text as a UTC timestamp. A plain cast would drop an offset without applying it.
create or replace macro in_utc(moment) as
case
    when regexp_matches(moment::varchar, ':[0-9.]+ ?[-+][0-9:]+$')
        then make_timestamp(epoch_us(try_cast(moment::varchar as timestamptz)))
    else moment::varchar::timestamp
end
