/* A red-black tree with the colour in the parent pointer: insertion, search and an ordered walk. */
#include "../../tests/cases/workloads/common.h"

struct node { unsigned long parent_colour; struct node *child[2]; };
struct timer { u64 expires; struct node node; };

static struct timer timers[2000];
static struct node *root;

static inline struct node *parent_of(const struct node *n) { return (struct node *)(n->parent_colour & ~1UL); }
static inline int is_red(const struct node *n) { return n && !(n->parent_colour & 1); }
static inline void set_parent(struct node *n, struct node *p) { n->parent_colour = (unsigned long)p | (n->parent_colour & 1); }

static void rotate(struct node *top, int down)
{
	struct node *up = top->child[!down], *above = parent_of(top);

	top->child[!down] = up->child[down];
	if (up->child[down])
		set_parent(up->child[down], top);
	up->child[down] = top;
	set_parent(up, above);
	set_parent(top, up);
	if (above)
		above->child[above->child[1] == top] = up;
	else
		root = up;
}

static void rebalance(struct node *n)
{
	struct node *p;

	while (is_red(p = parent_of(n))) {
		struct node *g = parent_of(p);
		int side = g->child[1] == p;

		if (is_red(g->child[!side])) {
			g->child[!side]->parent_colour |= 1;
			p->parent_colour |= 1;
			g->parent_colour &= ~1UL;
			n = g;
			continue;
		}
		if (p->child[!side] == n) {
			rotate(p, side);
			p = n;
		}
		p->parent_colour |= 1;
		g->parent_colour &= ~1UL;
		rotate(g, !side);
		break;
	}
	root->parent_colour |= 1;
}

static void arm(struct timer *timer)
{
	struct node **link = &root, *parent = 0;

	while (*link) {
		parent = *link;
		if (timer->expires < container_of(parent, struct timer, node)->expires)
			link = &parent->child[0];
		else
			link = &parent->child[1];
	}
	timer->node = (struct node){ (unsigned long)parent };
	*link = &timer->node;
	rebalance(&timer->node);
}

static struct node *leftmost(struct node *n)
{
	while (n->child[0])
		n = n->child[0];
	return n;
}

static struct node *next(struct node *n)
{
	if (n->child[1])
		return leftmost(n->child[1]);
	while (parent_of(n) && parent_of(n)->child[1] == n)
		n = parent_of(n);
	return parent_of(n);
}

u64 bench(u32 rounds)
{
	u32 seed = 11;
	u64 sum = 0;

	while (rounds--) {
		root = 0;
		for (u32 i = 0; i < ARRAY_SIZE(timers); i++) {
			timers[i].expires = next_random(&seed);
			arm(&timers[i]);
		}
		for (struct node *n = leftmost(root); n; n = next(n))
			sum = mix(sum, container_of(n, struct timer, node)->expires);
	}
	return sum;
}
