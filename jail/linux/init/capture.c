#include "jail/linux/init/capture.h"

#include "base/fd.h"
#include "jail/linux/init/netlink.h"

#include <net/if.h>

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>

enum {
    LOOPBACK_INDEX = 1,
    CREATE = NLM_F_CREATE | NLM_F_ACK,
};

static const char table[] = "sandy-net";

/* Programs look names up only if there is an address besides loopback; `own` is that one. */
static const struct family {
    uint8_t socket_family, filter_family;
    struct ip own;
    struct ip_network loopback;
    uint32_t destination_offset;
} families[IP_VERSIONS] = {
    {AF_INET, NFPROTO_IPV4, {4, {198, 19, 255, 254}}, {{4, {127, 0, 0, 1}}, 8}, 16},
    {AF_INET6, NFPROTO_IPV6, {16, {0xfd, 0x5a, 0x2d, 0x7e, [15] = 1}}, {{16, {[15] = 1}}, 128}, 24},
};

bool capture_route(enum ip_version version)
{
    const struct family *family = &families[version];
    struct netlink_batch batch = {0};
    struct nlmsghdr *message =
        netlink_add(&batch, RTM_SETLINK, NLM_F_ACK, sizeof(struct ifinfomsg));
    *(struct ifinfomsg *)NLMSG_DATA(message) =
        (struct ifinfomsg){.ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};

    message = netlink_add(&batch, RTM_NEWADDR, CREATE, sizeof(struct ifaddrmsg));
    *(struct ifaddrmsg *)NLMSG_DATA(message) = (struct ifaddrmsg){
        .ifa_family = family->socket_family,
        .ifa_prefixlen = (uint8_t)(8 * family->own.length),
        .ifa_flags = IFA_F_NODAD,
        .ifa_index = LOOPBACK_INDEX,
    };
    netlink_put(message, IFA_LOCAL, family->own.length, family->own.bytes);

    message = netlink_add(&batch, RTM_NEWROUTE, CREATE, sizeof(struct rtmsg));
    *(struct rtmsg *)NLMSG_DATA(message) = (struct rtmsg){
        .rtm_family = family->socket_family,
        .rtm_table = RT_TABLE_MAIN,
        .rtm_protocol = RTPROT_STATIC,
        .rtm_scope = RT_SCOPE_HOST,
        .rtm_type = RTN_LOCAL,
    };
    netlink_put_u32(message, RTA_OIF, LOOPBACK_INDEX);
    /* Or IPv4 would use the destination as the source, and replies would be diverted too. */
    if (version == IP_VERSION_4)
        netlink_put(message, RTA_PREFSRC, family->own.length, family->own.bytes);

    AUTO_CLOSE int fd = netlink_open(NETLINK_ROUTE);
    return netlink_commit(&batch, fd);
}

static struct nlmsghdr *add_request(struct netlink_batch *batch, unsigned type, unsigned flags)
{
    bool is_bracket = !flags;
    struct nlmsghdr *message =
        netlink_add(batch, is_bracket ? type : NFNL_SUBSYS_NFTABLES << 8 | type, flags,
                    sizeof(struct nfgenmsg));
    *(struct nfgenmsg *)NLMSG_DATA(message) = (struct nfgenmsg){
        .nfgen_family = is_bracket ? AF_UNSPEC : NFPROTO_INET,
        .res_id = is_bracket ? htons(NFNL_SUBSYS_NFTABLES) : 0,
    };
    return message;
}

static void put_number(struct nlmsghdr *message, uint16_t attribute, uint32_t value)
{
    netlink_put_u32(message, attribute, htonl(value));
}

/* One instruction of a rule. Its attributes go between the two calls. */
struct expression {
    struct nlattr *element, *data;
};

static struct expression begin(struct nlmsghdr *rule, const char *name)
{
    struct nlattr *element = netlink_nest_start(rule, NFTA_LIST_ELEM);
    netlink_put_text(rule, NFTA_EXPR_NAME, name);
    return (struct expression){element, netlink_nest_start(rule, NFTA_EXPR_DATA)};
}

static void end(struct nlmsghdr *rule, struct expression expression)
{
    netlink_nest_end(rule, expression.data);
    netlink_nest_end(rule, expression.element);
}

static void put_value(struct nlmsghdr *rule, uint16_t attribute, const void *bytes, size_t length)
{
    struct nlattr *data = netlink_nest_start(rule, attribute);
    netlink_put(rule, NFTA_DATA_VALUE, length, bytes);
    netlink_nest_end(rule, data);
}

static void compare(struct nlmsghdr *rule, uint32_t operation, const void *bytes, size_t length)
{
    struct expression expression = begin(rule, "cmp");
    put_number(rule, NFTA_CMP_SREG, NFT_REG_1);
    put_number(rule, NFTA_CMP_OP, operation);
    put_value(rule, NFTA_CMP_DATA, bytes, length);
    end(rule, expression);
}

static void match_meta(struct nlmsghdr *rule, uint32_t key, uint32_t operation, uint8_t value)
{
    struct expression expression = begin(rule, "meta");
    put_number(rule, NFTA_META_KEY, key);
    put_number(rule, NFTA_META_DREG, NFT_REG_1);
    end(rule, expression);
    compare(rule, operation, &value, sizeof value);
}

static void match_foreign(struct nlmsghdr *rule, const struct family *family)
{
    match_meta(rule, NFT_META_NFPROTO, NFT_CMP_EQ, family->filter_family);
    struct expression expression = begin(rule, "payload");
    put_number(rule, NFTA_PAYLOAD_DREG, NFT_REG_1);
    put_number(rule, NFTA_PAYLOAD_BASE, NFT_PAYLOAD_NETWORK_HEADER);
    put_number(rule, NFTA_PAYLOAD_OFFSET, family->destination_offset);
    put_number(rule, NFTA_PAYLOAD_LEN, family->own.length);
    end(rule, expression);
    compare(rule, NFT_CMP_NEQ, family->loopback.base.bytes, family->loopback.bits / 8U);
    compare(rule, NFT_CMP_NEQ, family->own.bytes, family->own.length);
}

static void load(struct nlmsghdr *rule, uint32_t into, const void *bytes, size_t length)
{
    struct expression expression = begin(rule, "immediate");
    put_number(rule, NFTA_IMMEDIATE_DREG, into);
    put_value(rule, NFTA_IMMEDIATE_DATA, bytes, length);
    end(rule, expression);
}

static void divert_tcp(struct nlmsghdr *rule, const struct family *family, uint16_t port)
{
    match_meta(rule, NFT_META_L4PROTO, NFT_CMP_EQ, IPPROTO_TCP);
    load(rule, NFT_REG_1, family->loopback.base.bytes, family->own.length);
    load(rule, NFT_REG_2, &(uint16_t){htons(port)}, sizeof port);
    struct expression expression = begin(rule, "tproxy");
    put_number(rule, NFTA_TPROXY_FAMILY, family->filter_family);
    put_number(rule, NFTA_TPROXY_REG_ADDR, NFT_REG_1);
    put_number(rule, NFTA_TPROXY_REG_PORT, NFT_REG_2);
    end(rule, expression);
}

/* A packet dropped on its way out makes the send itself fail. */
static void drop_all_but_tcp(struct nlmsghdr *rule)
{
    match_meta(rule, NFT_META_L4PROTO, NFT_CMP_NEQ, IPPROTO_TCP);
    struct expression expression = begin(rule, "immediate");
    put_number(rule, NFTA_IMMEDIATE_DREG, NFT_REG_VERDICT);
    struct nlattr *data = netlink_nest_start(rule, NFTA_IMMEDIATE_DATA);
    struct nlattr *verdict = netlink_nest_start(rule, NFTA_DATA_VERDICT);
    put_number(rule, NFTA_VERDICT_CODE, NF_DROP);
    netlink_nest_end(rule, verdict);
    netlink_nest_end(rule, data);
    end(rule, expression);
}

static void add_chain(struct netlink_batch *batch, const char *name, uint32_t hook, uint16_t port)
{
    struct nlmsghdr *chain = add_request(batch, NFT_MSG_NEWCHAIN, CREATE);
    netlink_put_text(chain, NFTA_CHAIN_TABLE, table);
    netlink_put_text(chain, NFTA_CHAIN_NAME, name);
    struct nlattr *where = netlink_nest_start(chain, NFTA_CHAIN_HOOK);
    put_number(chain, NFTA_HOOK_HOOKNUM, hook);
    put_number(chain, NFTA_HOOK_PRIORITY, 0);
    netlink_nest_end(chain, where);

    for (const struct family *family = families; family < families + IP_VERSIONS; family++) {
        struct nlmsghdr *rule = add_request(batch, NFT_MSG_NEWRULE, CREATE | NLM_F_APPEND);
        netlink_put_text(rule, NFTA_RULE_TABLE, table);
        netlink_put_text(rule, NFTA_RULE_CHAIN, name);
        struct nlattr *expressions = netlink_nest_start(rule, NFTA_RULE_EXPRESSIONS);
        match_foreign(rule, family);
        if (hook == NF_INET_PRE_ROUTING)
            divert_tcp(rule, family, port);
        else
            drop_all_but_tcp(rule);
        netlink_nest_end(rule, expressions);
    }
}

bool capture_divert(uint16_t port)
{
    struct netlink_batch batch = {0};
    add_request(&batch, NFNL_MSG_BATCH_BEGIN, 0);
    netlink_put_text(add_request(&batch, NFT_MSG_NEWTABLE, CREATE), NFTA_TABLE_NAME, table);
    add_chain(&batch, "divert", NF_INET_PRE_ROUTING, port);
    add_chain(&batch, "refuse", NF_INET_LOCAL_OUT, port);
    add_request(&batch, NFNL_MSG_BATCH_END, 0);
    AUTO_CLOSE int fd = netlink_open(NETLINK_NETFILTER);
    return netlink_commit(&batch, fd);
}
