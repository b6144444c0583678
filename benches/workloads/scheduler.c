/* Run queues as circular lists under a priority bitmap, with fixed-point load averages. */
#include "../../tests/cases/workloads/common.h"

#define for_each(at, head) for (struct list *at = (head)->next; at != (head); at = at->next)

struct list { struct list *next, *prev; };
struct task { struct list queued; u64 runtime; u32 load, weight; int priority; };
struct runqueue { u32 ready; u64 clock; struct list queues[32]; };

static struct task tasks[256];
static struct runqueue cpu;

static void enqueue(struct runqueue *rq, struct task *task)
{
	struct list *head = &rq->queues[task->priority];

	task->queued = (struct list){ head, head->prev };
	head->prev->next = &task->queued;
	head->prev = &task->queued;
	rq->ready |= 1u << task->priority;
}

static void dequeue(struct runqueue *rq, struct task *task)
{
	task->queued.prev->next = task->queued.next;
	task->queued.next->prev = task->queued.prev;
	if (rq->queues[task->priority].next == &rq->queues[task->priority])
		rq->ready &= ~(1u << task->priority);
}

static int lowest_bit(u32 word)
{
	int bit = 0;

	if (!(word & 0xffff)) { bit += 16; word >>= 16; }
	if (!(word & 0xff)) { bit += 8; word >>= 8; }
	if (!(word & 0xf)) { bit += 4; word >>= 4; }
	if (!(word & 3)) { bit += 2; word >>= 2; }
	return bit + !(word & 1);
}

static u32 square_root(u32 x)
{
	u32 root = 0;

	for (u32 bit = 1u << 30; bit; bit >>= 2) {
		u32 trial = root + bit;

		root >>= 1;
		if (x >= trial) {
			x -= trial;
			root += bit;
		}
	}
	return root;
}

u64 bench(u32 rounds)
{
	u32 seed = 15;
	u64 sum = 0;

	for (int i = 0; i < 32; i++)
		cpu.queues[i] = (struct list){ &cpu.queues[i], &cpu.queues[i] };
	for (u32 i = 0; i < ARRAY_SIZE(tasks); i++) {
		tasks[i] = (struct task){ .weight = 100 + i, .priority = i % 32 };
		enqueue(&cpu, &tasks[i]);
	}
	for (u32 tick = 0; tick < rounds; tick++) {
		u32 turn = tick % 32, slice = next_random(&seed) % 1000;
		int priority = (turn + lowest_bit(cpu.ready >> turn | cpu.ready << (-turn & 31))) % 32;
		struct task *task = container_of(cpu.queues[priority].next, struct task, queued);

		dequeue(&cpu, task);
		cpu.clock += slice;
		task->runtime += slice * 1024 / task->weight;
		task->load = ((u64)task->load * 0xfa83b2da >> 32) + slice;
		for_each(at, &cpu.queues[priority])
			sum += container_of(at, struct task, queued)->load;
		task->priority = square_root(seed) % 32;
		enqueue(&cpu, task);
	}
	return mix(sum, tasks[7].runtime + cpu.clock);
}
