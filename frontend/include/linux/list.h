/* Circular doubly linked lists, and the singly headed ones of hash tables. */
#pragma once
#include <linux/kernel.h>

#define LIST_HEAD_INIT(list) { .next = &(list), .prev = &(list) }
#define LIST_HEAD(list) struct list_head list = LIST_HEAD_INIT(list)
#define LIST_POISON1 ((void *)0x100)
#define LIST_POISON2 ((void *)0x122)

/* Every change to a list is some of these. */
static inline void __kjit_link(struct list_head *before, struct list_head *after)
{
	before->next = after;
	after->prev = before;
}

static inline void __kjit_insert_run(struct list_head *first, struct list_head *last,
				     struct list_head *before)
{
	__kjit_link(last, before->next);
	__kjit_link(before, first);
}

static inline void INIT_LIST_HEAD(struct list_head *list) { __kjit_link(list, list); }
static inline int list_empty(const struct list_head *list) { return list->next == list; }
static inline int list_is_singular(const struct list_head *list)
{
	return list->next != list && list->next->next == list;
}
static inline int list_is_head(const struct list_head *node, const struct list_head *list)
{
	return node == list;
}
static inline int list_is_first(const struct list_head *node, const struct list_head *list)
{
	return list->next == node;
}
static inline int list_is_last(const struct list_head *node, const struct list_head *list)
{
	return list->prev == node;
}
static inline void list_add(struct list_head *node, struct list_head *list)
{
	__kjit_insert_run(node, node, list);
}
static inline void list_add_tail(struct list_head *node, struct list_head *list)
{
	list_add(node, list->prev);
}
static inline void list_del_init(struct list_head *node)
{
	__kjit_link(node->prev, node->next);
	INIT_LIST_HEAD(node);
}
static inline void list_del(struct list_head *node)
{
	list_del_init(node);
	*node = (struct list_head){LIST_POISON1, LIST_POISON2};
}
static inline void list_move(struct list_head *node, struct list_head *list)
{
	list_del(node);
	list_add(node, list);
}
static inline void list_move_tail(struct list_head *node, struct list_head *list)
{
	list_del(node);
	list_add_tail(node, list);
}
static inline void list_replace(struct list_head *old, struct list_head *node)
{
	__kjit_link(node, old->next);
	__kjit_link(old->prev, node);
}

static inline void list_splice(const struct list_head *from, struct list_head *list)
{
	if (!list_empty(from))
		__kjit_insert_run(from->next, from->prev, list);
}
static inline void list_splice_tail(const struct list_head *from, struct list_head *list)
{
	list_splice(from, list->prev);
}
static inline void list_splice_init(struct list_head *from, struct list_head *list)
{
	list_splice(from, list);
	INIT_LIST_HEAD(from);
}
static inline void list_splice_tail_init(struct list_head *from, struct list_head *list)
{
	list_splice_init(from, list->prev);
}

#define list_entry container_of
#define list_first_entry(list, type, member) container_of((list)->next, type, member)
#define list_last_entry(list, type, member) container_of((list)->prev, type, member)
#define list_first_entry_or_null(list, type, member) \
	({ const struct list_head *__list = (list); \
	   list_empty(__list) ? NULL : list_first_entry(__list, type, member); })
#define __kjit_beside(node, way, item, member) \
	container_of((node)->way, __typeof__(*(item)), member)
#define list_next_entry(item, member) __kjit_beside(&(item)->member, next, item, member)
#define list_prev_entry(item, member) __kjit_beside(&(item)->member, prev, item, member)

#define __kjit_walk(way, item, from, list, member) \
	for (item = __kjit_beside(from, way, item, member); &item->member != (list); \
	     item = __kjit_beside(&item->member, way, item, member))
#define __kjit_walk_safely(way, item, ahead, list, member) \
	for (item = __kjit_beside(list, way, item, member); \
	     &item->member != (list) && \
	     (ahead = __kjit_beside(&item->member, way, item, member), true); \
	     item = ahead)
#define list_for_each_entry(item, list, member) __kjit_walk(next, item, list, list, member)
#define list_for_each_entry_reverse(item, list, member) __kjit_walk(prev, item, list, list, member)
#define list_for_each_entry_continue(item, list, member) \
	__kjit_walk(next, item, &item->member, list, member)
#define list_for_each_entry_safe(...) __kjit_walk_safely(next, __VA_ARGS__)
#define list_for_each_entry_safe_reverse(...) __kjit_walk_safely(prev, __VA_ARGS__)
#define list_for_each(node, list) for (node = (list); (node = node->next) != (list);)
#define list_for_each_prev(node, list) for (node = (list); (node = node->prev) != (list);)
#define list_for_each_safe(node, ahead, list) \
	for (ahead = (list)->next; node = ahead, ahead = node->next, node != (list);)

static inline size_t list_count_nodes(const struct list_head *list)
{
	size_t nodes = 0;

	for (const struct list_head *node = list->next; node != list; node = node->next)
		nodes++;
	return nodes;
}

#define HLIST_HEAD(list) struct hlist_head list = { NULL }
static inline void INIT_HLIST_HEAD(struct hlist_head *list) { list->first = NULL; }
static inline void INIT_HLIST_NODE(struct hlist_node *node)
{
	*node = (struct hlist_node){NULL, NULL};
}
static inline int hlist_empty(const struct hlist_head *list) { return list->first == NULL; }
static inline int hlist_unhashed(const struct hlist_node *node) { return node->pprev == NULL; }

static inline void __kjit_hlink(struct hlist_node **from, struct hlist_node *to)
{
	*from = to;
	if (to)
		to->pprev = from;
}
static inline void hlist_add_head(struct hlist_node *node, struct hlist_head *list)
{
	__kjit_hlink(&node->next, list->first);
	__kjit_hlink(&list->first, node);
}
static inline void hlist_del(struct hlist_node *node)
{
	__kjit_hlink(node->pprev, node->next);
	*node = (struct hlist_node){LIST_POISON1, LIST_POISON2};
}
static inline void hlist_del_init(struct hlist_node *node)
{
	if (node->pprev)
		hlist_del(node);
	INIT_HLIST_NODE(node);
}

#define hlist_entry container_of
#define __kjit_holder(node, item, member) \
	((node) ? container_of(node, __typeof__(*(item)), member) : NULL)
#define hlist_for_each_entry(item, list, member) \
	for (item = __kjit_holder((list)->first, item, member); item; \
	     item = __kjit_holder(item->member.next, item, member))
#define hlist_for_each_entry_safe(item, ahead, list, member) \
	for (ahead = (list)->first; \
	     (item = __kjit_holder(ahead, item, member)) && (ahead = ahead->next, true);)
