/* Rows are computed on demand: a stage that nothing else reads asks for its next band, and each
 * stage first asks its writers for the rows under that band. So no row is made before it is needed,
 * and a buffer holds only the rows between its slowest reader and its writer. */
#include "plan/firmware/schedule.h"

#include "base/numbers.h"
#include "plan/firmware/cost.h"

/* Convolutions take this many pixels at a time, and are slower on those left over. */
enum {
    PIXELS_AT_ONCE = 4
};

typedef struct reading {
    int stage;
    size_t operand;
} reading;

typedef struct readers {
    reading items[TN_MOST_STAGES * TN_MOST_STAGE_OPERANDS];
    int count;
} readers;

typedef struct stage_state {
    readers readers;
    bool buffered;
    int32_t first_kept, done;
} stage_state;

typedef struct scheduler {
    const tn_timeline *timeline;
    const tn_step *steps;
    const tn_row_rule *rules;
    int count;
    int32_t height;
    stage_state stages[TN_MOST_STAGES];
    readers consumers; /* of the schedule's `consumed` */
    tn_band *bands;
    tn_schedule *schedule;
} scheduler;

static const tn_operand *output_of(const tn_step *step)
{
    return &step->operands[step->input_count];
}

static int writer_of(const tn_step *steps, int count, const tn_operand *operand)
{
    for (int s = 0; s < count; s++)
        if (output_of(&steps[s])->slot == operand->slot)
            return s;
    return -1;
}

bool tn_can_be_stage(const tn_timeline *t, int64_t first, int64_t last)
{
    const tn_step *step = &t->steps[last];
    const tn_life *made = t->rules[last].rows > 1 ? tn_life_of(t, output_of(step)) : NULL;
    if (last - first >= TN_MOST_STAGES || t->rules[last].rows < 2 || (made && made->born != last))
        return false;
    for (size_t i = 0; i < step->input_count; i++) {
        int writer = writer_of(t->steps + first, (int)(last - first), &step->operands[i]);
        if (writer >= 0 &&
            (!tn_fills_slot(&step->operands[i]) ||
             t->rules[last].row_bytes[i] !=
                 t->rules[first + writer].row_bytes[t->steps[first + writer].input_count]))
            return false;
    }
    return true;
}

static void add_reader(readers *list, int stage, size_t operand)
{
    list->items[list->count++] = (reading){stage, operand};
}

static void keep_larger(const tn_operand **largest, const tn_operand *operand)
{
    if (!*largest || operand->slot->bytes > (*largest)->slot->bytes)
        *largest = operand;
}

static void connect_stages(scheduler *s, int64_t last)
{
    tn_schedule *schedule = s->schedule;
    for (int n = 0; n < s->count; n++) {
        const tn_step *step = &s->steps[n];
        for (size_t i = 0; i < step->input_count; i++) {
            const tn_life *life = tn_life_of(s->timeline, &step->operands[i]);
            int writer = schedule->writers[n][i] = writer_of(s->steps, n, &step->operands[i]);
            if (writer >= 0)
                add_reader(&s->stages[writer].readers, n, i);
            else if (life && life->dies <= last)
                keep_larger(&schedule->consumed, &step->operands[i]);
        }
        schedule->writers[n][step->input_count] = n;
        const tn_life *life = tn_life_of(s->timeline, output_of(step));
        s->stages[n].buffered = life && life->dies <= last;
        if (life && life->dies > last) {
            schedule->output_bytes += life->bytes;
            keep_larger(&schedule->produced, output_of(step));
        }
    }
    if (!schedule->produced)
        schedule->consumed = NULL;
    for (int n = 0; schedule->consumed && n < s->count; n++)
        for (size_t i = 0; i < s->steps[n].input_count; i++)
            if (s->steps[n].operands[i].slot == schedule->consumed->slot)
                add_reader(&s->consumers, n, i);
}

/* The first byte of a tensor that one of its readers has yet to read, or else `limit`. */
static int64_t first_needed_byte(const scheduler *s, const readers *list, int64_t limit)
{
    for (const reading *r = list->items; r < list->items + list->count; r++) {
        const tn_row_rule *rule = &s->rules[r->stage];
        int32_t next = s->stages[r->stage].done;
        if (next == rule->rows)
            continue;
        int64_t row = tn_rows_needed(rule, r->operand, (tn_rows){next, next + 1}).begin;
        limit = tn_min(limit, (int64_t)s->steps[r->stage].operands[r->operand].offset +
                                  row * rule->row_bytes[r->operand]);
    }
    return limit;
}

static uint64_t cost_of_band(const scheduler *s, int n, int32_t rows)
{
    const tn_window *window = s->rules[n].window;
    if (!window)
        return TN_COST_OF_CALL;
    uint64_t pixel = tn_cost_of_step(&s->steps[n]) / (uint64_t)(window->y.out * window->x.out);
    return TN_COST_OF_CALL + (rows * window->x.out % PIXELS_AT_ONCE ? pixel : 0);
}

static void add_band(scheduler *s, int n, tn_rows rows)
{
    tn_schedule *schedule = s->schedule;
    stage_state *stage = &s->stages[n];
    int64_t row_bytes = s->rules[n].row_bytes[s->steps[n].input_count];
    if (stage->buffered) {
        int64_t first = first_needed_byte(s, &stage->readers, rows.begin * row_bytes) / row_bytes;
        if (first > stage->first_kept)
            schedule->extra_cost += TN_COST_OF_MOVED_BYTE * (rows.begin - first) * row_bytes;
        stage->first_kept = (int32_t)first;
        schedule->buffer_bytes[n] =
            tn_max(schedule->buffer_bytes[n], (rows.end - first) * row_bytes);
    } else if (schedule->consumed && schedule->produced == output_of(&s->steps[n])) {
        int64_t needed = first_needed_byte(s, &s->consumers, rows.end * row_bytes);
        schedule->lead = tn_max(schedule->lead, rows.end * row_bytes - needed);
    }
    if (s->bands)
        s->bands[schedule->band_count] =
            (tn_band){(uint8_t)n, (uint8_t)(rows.end - rows.begin), (uint16_t)stage->first_kept};
    schedule->band_count++;
    schedule->extra_cost += cost_of_band(s, n, rows.end - rows.begin);
    stage->done = rows.end;
}

static void compute_up_to(scheduler *s, int n, int32_t end)
{
    while (s->stages[n].done < end) {
        tn_rows rows = {s->stages[n].done, tn_least(s->stages[n].done + s->height, end)};
        for (size_t i = 0; i < s->steps[n].input_count; i++)
            if (s->schedule->writers[n][i] >= 0)
                compute_up_to(s, s->schedule->writers[n][i],
                              tn_rows_needed(&s->rules[n], i, rows).end);
        add_band(s, n, rows);
    }
}

static bool is_awaited(const scheduler *s, int n)
{
    const readers *list = &s->stages[n].readers;
    for (const reading *r = list->items; r < list->items + list->count; r++)
        if (s->stages[r->stage].done < s->rules[r->stage].rows)
            return true;
    return false;
}

/* Of the stages that no other will drive, the one that is furthest behind; -1 when all are done. */
static int next_driver(const scheduler *s)
{
    int best = -1;
    for (int n = 0; n < s->count; n++)
        if (s->stages[n].done < s->rules[n].rows && !is_awaited(s, n) &&
            (best < 0 ||
             s->stages[n].done * s->rules[best].rows < s->stages[best].done * s->rules[n].rows))
            best = n;
    return best;
}

static void add_up_room(const scheduler *s)
{
    tn_schedule *schedule = s->schedule;
    const tn_timeline *t = s->timeline;
    for (int n = 0; n < s->count; n++) {
        schedule->buffer_bytes[n] = tn_round_up(schedule->buffer_bytes[n], t->alignment);
        schedule->scratch_bytes += schedule->buffer_bytes[n];
        schedule->kernel_scratch_bytes =
            tn_max(schedule->kernel_scratch_bytes, tn_passing_bytes(t, &s->steps[n]));
    }
    schedule->scratch_bytes += schedule->kernel_scratch_bytes;
    if (!schedule->consumed)
        return;
    schedule->lead = tn_round_up(schedule->lead, t->alignment);
    schedule->region_bytes = tn_max(schedule->lead + tn_life_of(t, schedule->consumed)->bytes,
                                    tn_life_of(t, schedule->produced)->bytes);
}

void tn_schedule_bands(const tn_timeline *timeline, int64_t first, int64_t last, int32_t height,
                       tn_band *bands, tn_schedule *schedule)
{
    scheduler s = {
        timeline, timeline->steps + first, timeline->rules + first, (int)(last - first + 1),
        height,   .bands = bands,          .schedule = schedule};
    *schedule = (tn_schedule){0};
    connect_stages(&s, last);
    for (int n = next_driver(&s); n >= 0; n = next_driver(&s))
        compute_up_to(&s, n, tn_least(s.stages[n].done + height, s.rules[n].rows));
    add_up_room(&s);
}
