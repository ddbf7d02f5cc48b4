"""The words that the built-in analyzers do not index."""

ENGLISH_STOP_WORDS = frozenset(
    """a about above after again against all am an and any are as at be because been before being
    below between both but by can did do does doing don down during each few for from further had
    has have having he her here hers herself him himself his how i if in into is it its itself just
    me more most my myself no nor not now of off on once only or other our ours ourselves out over
    own s same she should so some such t than that the their theirs them themselves then there
    these they this those through to too under until up very was we were what when where which
    while who whom why will with you your yours yourself yourselves""".split()  # noqa: SIM905
)
JAPANESE_STOP_WORDS = frozenset(
    """あっ あり ある い いう いる う うち お および おり か かつて から が き ここ
    こと この これ これら さ さらに し しかし する ず せ せる そして その
    その他 その後 それ それぞれ た ただし たち ため たり だ だっ つ て で
    でき できる です では でも と という といった とき ところ として とともに
    とも と共に な ない なお なかっ ながら なく なっ など なら なり なる に
    において における について にて によって により による に対して に対する
    に関する の ので のみ は ば へ ほか ほとんど ほど ます また または まで
    も もの ものの や よう より ら られ られる れ れる を ん 及び 特に""".split()  # noqa: SIM905
)
